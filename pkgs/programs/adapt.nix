# Changes a program of nixpkgs whenever it is built with one of this flake's scopes, whatever `override` it has been through.
# Built for the CPU, or with another ROCm, it stays as it is.
pkgs:
{
  # From `{ rocmPackages, gpus }` to more arguments.
  arguments ? _: { },
  # From the same to a function for `overrideAttrs`.
  attrs ? _: _: { },
  # A pattern for the files in `bin` that never use a GPU.
  cpuOnly ? "''",
  # A condition on the arguments with which a program uses one.
  computesIf ? "true",
}:
package:
let
  inherit (pkgs) lib;

  adapted =
    given:
    let
      plain = package.override given;
      rocmPackages = given.rocmPackages or pkgs.rocmPackages;
      inherit (rocmPackages) clr;
      usesRocm = lib.any (input: lib.hasPrefix "hipblas" (input.pname or "")) plain.buildInputs;

      # whisper.cpp's recipe takes a string.
      asked = lib.concatMap (lib.splitString ";") (
        lib.toList (given.rocmGpuTargets or clr.localGpuTargets or clr.gpuTargets)
      );
      wanted = clr.normalizeGpuTargets asked;
      inherit (import ../../nix/lib/unserved-gpus.nix lib rocmPackages wanted) lacking served;
      gpus =
        if lacking == [ ] then
          wanted
        else
          throw "${plain.pname} is to be built for ${toString lacking}, but this ROCm has kernels only for ${toString served}. In place of `rocmGpuTargets`, use the flake's `(forGpuTargets ${
            lib.generators.toPretty { multiline = false; } wanted
          }).${plain.pname}`.";
      context = { inherit gpus rocmPackages; };

      onOwnGpus = old: {
        ownGpusCheck = "if ${computesIf}; then\n${(pkgs.callPackage ./own-gpus { } gpus).require}fi";
        nativeBuildInputs = [ pkgs.makeWrapper ] ++ old.nativeBuildInputs or [ ];
        postFixup = old.postFixup or "" + ''

          for program in "$out"/bin/*; do
            case ''${program##*/} in
              *.so | *.so.* | ${cpuOnly}) ;;
              *) [[ -L $program ]] || wrapProgramShell "$program" --run "$ownGpusCheck" ;;
            esac
          done
        '';
      };
    in
    if usesRocm && clr ? normalizeGpuTargets && !plain ? ownGpusCheck then
      ((package.override (given // arguments context)).overrideAttrs (attrs context)).overrideAttrs
        onOwnGpus
    else
      plain;
in
lib.makeOverridable (lib.mirrorFunctionArgs package.override adapted) { }
