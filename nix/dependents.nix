# This flake's programs on a source scope, for `rocm-scope build --dependents`.
pkgs: import ../pkgs/programs/on-scope.nix pkgs (throw "Only the emulated tests need AMD's SDK.")
