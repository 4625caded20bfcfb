# Copies the host build and the shards into one package. Nothing is compiled or linked.
# Links would not do: rocBLAS looks for its kernels beside the real librocblas.so.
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
in
assert lib.assertMsg (lib.attrNames shards == lib.sort lib.lessThan host.gpuTargets)
  "rocblas: the host build is for ${toString host.gpuTargets}, but the shards are for ${toString (lib.attrNames shards)}.";
stdenvNoCC.mkDerivation {
  inherit (base) pname version;
  inherit (host) outputs;
  inherit hostOutputs;
  shards = lib.attrValues shards;

  nativeBuildInputs = [
    patchelf
    removeReferencesTo
  ];
  buildCommandPath = ./join.sh;
  disallowedReferences = hostOutputs ++ lib.attrValues shards;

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
