# Makes checks of the cases in this directory. `dispatch-NAME` runs a case on fake GPUs, and its twin, which must fail.
# `values-NAME-GPU` runs it on the emulator.
#
#   shows     the packages that it tries
#   runs      each has a `gpu` and a `command`
#   kernel    a regular expression for a kernel that each run must dispatch
#   twin      a run that is broken on purpose, and what it `says`
#   onFake    the `status` and what it `says` there, unless it ends as a step of the self-test does
#   right     what it says when its values are right, likewise
#   hasValues false if it is not for the emulator
pkgs: emulator: cases:
let
  inherit (pkgs) lib;
  inherit (import ../checks/lib.nix pkgs) checkWith failsWith reaching;
  runWithoutGpu = pkgs.callPackage ../../../pkgs/programs/fake-gpu/run.nix { };
  says = text: run: "grep -F -- ${lib.escapeShellArg text} ${run}/log";
  gpusOf = case: lib.unique (lib.catAttrs "gpu" case.runs);
  showing = case: gpus: lib.genAttrs case.shows (_: lib.concatStringsSep ", " gpus);

  dispatchCheck =
    name: case:
    let
      onFake = case.onFake or { };
      runOf =
        { gpu, command, ... }:
        runWithoutGpu {
          name = "${name}-on-fake-${gpu}";
          gpus = [ gpu ];
          status = onFake.status or 3;
        } command;
      dispatches = run: ''
        ${says onFake.says or "values are wrong" (runOf run)}
        grep -m 1 -E ${lib.escapeShellArg "^0 ${run.gpu} ${case.kernel}"} ${runOf run}/dispatches
      '';
    in
    reaching "dispatched" (showing case (gpusOf case)) (
      checkWith pkgs.stdenvNoCC "dispatch-${name}" [ (failsWith case.twin.says (runOf case.twin)) ] (
        lib.concatMapStrings dispatches case.runs
      )
    );

  valuesCheck =
    name: case: gpu:
    let
      runOf =
        run:
        runWithoutGpu {
          inherit emulator;
          name = "${name}-on-emulated-${gpu}";
          gpus = [ gpu ];
        } run.command;
    in
    reaching "right values" (showing case [ gpu ]) (
      checkWith pkgs.stdenvNoCC "values-${name}-${gpu}" [ ] (
        lib.concatMapStringsSep "\n" (run: says case.right or "agree with the CPU's" (runOf run)) (
          lib.filter (run: run.gpu == gpu) case.runs
        )
      )
    );
in
lib.concatMapAttrs (
  name: case:
  {
    "dispatch-${name}" = dispatchCheck name case;
  }
  // lib.listToAttrs (
    map (gpu: lib.nameValuePair "values-${name}-${gpu}" (valuesCheck name case gpu)) (
      lib.optionals (case.hasValues or true) (
        lib.intersectLists (import ../emulated-gpus.nix) (gpusOf case)
      )
    )
  )
) cases
