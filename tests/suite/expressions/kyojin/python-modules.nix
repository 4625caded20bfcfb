{ lib, pkgs }:
let
  modules = pkgs.kyojin.engine.requiredPythonModules;
  paths = name: map (m: m.drvPath) (lib.filter (m: m.pname == name) modules);
in
with pkgs.python3Packages;
[
  (lib.unique (paths "torch") == [ torchWithRocm.drvPath ])
  (lib.length (lib.unique (paths "triton")))
  (lib.all (m: lib.unique (paths m.pname) == [ m.drvPath ]) [
    safetensors
    llguidance
    tokenizers
  ])
]
