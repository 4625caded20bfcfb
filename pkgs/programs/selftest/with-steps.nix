# A self-test: the runner, and the steps that it runs on each GPU. See docs/selftest.md.
{
  lib,
  python3,
  runCommand,
  writeShellScriptBin,
  writeText,
}:
{
  name,
  # What is tested, for the report's first line.
  subject,
  # Below `<gpu>` in the flake.
  attribute,
  gpus,
  # AMD's SDK, for its emulator. It may throw, where none is pinned.
  sdk,
  # For the whole test.
  seconds,
  # A command that prints what steps/gpus.cpp does.
  listGpus,
  # Each has a `name`, a `command`, its `advice` and, if it suits only some, its `gpus`.
  steps,
  passthru ? { },
}:
let
  files = import ../../../nix/build-support/python-scripts.nix lib [
    ./.
    ../fake-gpu
  ];
  # Only the path, so that nobody downloads the SDK for an emulator that they do not use.
  sdkPath = builtins.tryEval (builtins.unsafeDiscardStringContext sdk.outPath);
  plan = writeText "${name}.json" (
    builtins.toJSON {
      inherit
        attribute
        gpus
        listGpus
        seconds
        steps
        subject
        ;
      sdk = if sdkPath.success then sdkPath.value else null;
    }
  );
  runner = writeShellScriptBin name ''
    exec ${python3.interpreter} -B -I -c 'import runpy, sys
    sys.path[:0] = ["${files}/programs/selftest", "${files}/programs/fake-gpu"]
    runpy.run_module("selftest", run_name="__main__")' --plan ${plan} "$@"
  '';
in
runner.overrideAttrs (old: {
  passthru = passthru // {
    inherit listGpus steps;
    # Beside the package and not in its build, since the emulator may be the one that is wrong.
    tests.emulated = runCommand "${name}-emulated" { } ''
      HOME=$TMPDIR ${lib.getExe runner} --emulator ${sdk} | tee "$out"
    '';
  };
  meta = old.meta // {
    description = "Compares the results of ${subject} with the CPU's";
  };
})
