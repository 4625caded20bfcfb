# Copies the host build and the shards into one package. Nothing is compiled or linked.
# Links would not do: the library looks for its kernels beside its real file.
{
  lib,
  stdenvNoCC,
  patchelf,
  removeReferencesTo,
  base,
  parts,
}:

{ host, shards }:
let
  hostOutputs = map (output: host.${output}) host.outputs;
  # Other joins, of which the host build has seen only the host part.
  linkedJoins = host.linkedJoins or [ ];
  linkedHosts = lib.catAttrs "host" linkedJoins;
in
assert lib.assertMsg (lib.attrNames shards == lib.sort lib.lessThan host.gpuTargets)
  "${base.pname}: the host build is for ${toString host.gpuTargets}, but the shards are for ${toString (lib.attrNames shards)}.";
stdenvNoCC.mkDerivation {
  inherit (base) pname version;
  inherit (host) outputs;
  inherit hostOutputs linkedHosts linkedJoins;
  shards = lib.attrValues shards;

  nativeBuildInputs = [
    patchelf
    removeReferencesTo
  ];
  buildCommandPath = ./join.sh;
  disallowedReferences = hostOutputs ++ linkedHosts ++ lib.attrValues shards;

  passthru =
    base.passthru
    // parts
    // {
      inherit host;
      inherit (base) src;
      tensileShards = shards;
    };
  meta = {
    inherit (base.meta)
      description
      homepage
      license
      platforms
      ;
  };
}
