# The command line tool. No ROCm package depends on it, so editing it rebuilds none.
{
  lib,
  rustPlatform,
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
      ../pkgs/rocm/sources.json
      ../src
      ../tests
    ];
  };
  cargoLock.lockFile = ../Cargo.lock;

  nativeBuildInputs = [ makeBinaryWrapper ];
  # The other tests run Nix, which a build cannot.
  cargoTestFlags = [ "--lib" ];

  postInstall = ''
    wrapProgram "$out/bin/rocm-scope" --suffix PATH : ${lib.makeBinPath [ gitMinimal ]}
  '';

  meta = {
    inherit (manifest) description;
    license = lib.licenses.mit;
    mainProgram = "rocm-scope";
    platforms = lib.platforms.unix;
  };
}
