# `runWithoutGpu`: a derivation that runs a command on fake GPUs, or on the emulator that the caller passes.
# It holds the command's `log` and, from fake GPUs, their `dispatches`.
{
  lib,
  callPackage,
  runCommand,
}:
{
  name,
  gpus,
  # The root of an SDK that has rocjitsu.
  emulator ? null,
  # The exit status with which the command passes.
  status ? 0,
  nativeBuildInputs ? [ ],
}:
command:
let
  options =
    lib.concatMapStrings (gpu: "--gpu ${lib.escapeShellArg gpu} ") gpus
    + (if emulator == null then ''--dispatches "$out/dispatches"'' else "--emulator ${emulator}");
in
runCommand name
  {
    inherit command;
    nativeBuildInputs = [ (callPackage ./. { }) ] ++ nativeBuildInputs;
  }
  ''
    mkdir "$out"
    status=0
    HOME=$TMPDIR without-gpu ${options} "$shell" -euo pipefail -c "$command" 2>&1 | tee "$out/log" || status=$?
    if ((status != ${toString status})); then
      echo "The command ended with the status $status, and not ${toString status}." >&2
      exit 1
    fi
  ''
