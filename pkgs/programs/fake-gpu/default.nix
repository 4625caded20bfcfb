# `without-gpu`, which runs a command on fake GPUs or on an emulator. See docs/without-a-gpu.md.
{
  lib,
  libdrm,
  python3,
  runCommandCC,
  writeShellScriptBin,
}:
let
  driver = runCommandCC "fake-gpu-driver.so" { buildInputs = [ libdrm ]; } ''
    $CC -O1 -Wall -Wextra -shared -fPIC -fvisibility=hidden ${./driver}/*.c -o "$out"
  '';
  files = import ../../../nix/build-support/python-scripts.nix lib [ ./. ];
in
(writeShellScriptBin "without-gpu" ''
  exec ${python3.interpreter} -B -E -s ${files}/programs/fake-gpu/without_gpu.py --driver ${driver} "$@"
'').overrideAttrs
  (old: {
    meta = old.meta // {
      description = "Runs a command on a fake or an emulated AMD GPU";
    };
  })
