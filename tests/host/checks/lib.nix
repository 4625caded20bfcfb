# What the checks share. For docs/status.md, a check `reaches` a stage, and `shows` some words for each package.
pkgs: rec {
  checkWith =
    stdenv: name: inputs: script:
    stdenv.mkDerivation {
      name = "check-${name}";
      nativeBuildInputs = inputs;
      buildCommand = ''
        ${script}
        touch $out
      '';
    };

  # The scope with a small project of ours in place of one source.
  withProject =
    pin: directory: scope:
    scope.overrideScope (
      _: prev: {
        sources = prev.sources // {
          ${pin} = pkgs.runCommand "source" {
            passthru = {
              inherit (prev.sources.${pin}) updateScript;
              pin = prev.sources.${pin}.pin // {
                root = null;
              };
            };
          } "cp -r ${directory} $out";
        };
      }
    );

  reaching =
    reaches: shows: check:
    check // { inherit reaches shows; };
  showing = reaching "built";

  # Passes only if the build of `package` fails, and its log has `message`.
  failsWith =
    message: package:
    checkWith pkgs.stdenvNoCC "${pkgs.lib.getName package}-fails" [ ] ''
      log=${pkgs.testers.testBuildFailure package}/testBuildFailure.log
      grep -F -- ${pkgs.lib.escapeShellArg message} $log || { tail -n 40 $log; exit 1; }
    '';

  # Lists what the loader would load for a program.
  ldd = "env LD_TRACE_LOADED_OBJECTS=1";
}
