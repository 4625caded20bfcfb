# The command line tool. No ROCm package depends on it, so editing it rebuilds none.
{
  lib,
  stdenv,
  rustPlatform,
  installShellFiles,
  makeBinaryWrapper,
  gitMinimal,
}:
let
  manifest = (lib.importTOML ../Cargo.toml).package;
in
rustPlatform.buildRustPackage {
  pname = manifest.name;
  inherit (manifest) version;

  src = lib.fileset.toSource {
    root = ../.;
    fileset = lib.fileset.unions [
      ../Cargo.lock
      ../Cargo.toml
      ../benches
      ../docs/checks.md
      ./build-support/patch-only.nix
      ../pkgs/gpus.json
      ../pkgs/rocm/releases
      ../pkgs/rocm/scope.toml
      ../pkgs/rocm/sources.json
      ../src
      ../tests
    ];
  };
  cargoLock.lockFile = ../Cargo.lock;
  checkType = "debug";

  nativeBuildInputs = [
    installShellFiles
    makeBinaryWrapper
  ];
  # The other tests run Nix, which a build cannot.
  cargoTestFlags = [ "--lib" ];

  postInstall = ''
    wrapProgram "$out/bin/rocm-scope" --suffix PATH : ${lib.makeBinPath [ gitMinimal ]}
  ''
  + lib.optionalString (stdenv.buildPlatform.canExecute stdenv.hostPlatform) ''
    "$out/bin/rocm-scope" man --out pages
    installManPage pages/*
    for shell in bash fish zsh; do
      "$out/bin/rocm-scope" completions "$shell" >"rocm-scope.$shell"
    done
    installShellCompletion rocm-scope.{bash,fish,zsh}
  '';

  meta = {
    inherit (manifest) description;
    license = lib.licenses.mit;
    mainProgram = "rocm-scope";
    platforms = lib.platforms.unix;
  };
}
