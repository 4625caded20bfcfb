# Derivations of plain nixpkgs that its build farm builds. With all that they need, they stand for its cache.
nixpkgs:
let
  pkgs = import nixpkgs {
    config = { };
    overlays = [ ];
    system = "x86_64-linux";
  };
  modulesOf =
    python: with python.pkgs; [
      datasets
      peft
      timm
      transformers
      trl
    ];
in
map (package: package.drvPath) (
  modulesOf pkgs.python313
  ++ modulesOf pkgs.python314
  ++ (with pkgs; [
    libdrm
    libtool
    libxcrypt-legacy
    numactl
    patchelfUnstable
    python312
  ])
)
