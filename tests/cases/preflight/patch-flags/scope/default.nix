{
  stdenv,
  fetchFromGitHub,
  runCommand,
}:
let
  common = {
    version = "7.2.3";
    src = fetchFromGitHub {
      owner = "ROCm";
      repo = "systems";
      rev = "rocm-7.2.3";
      sparseCheckout = [ "projects/clr" ];
      hash = "sha256-NwT36fPTVr44KXVoR+WtGyHaQOoK04z/eRH+w0vEndM=";
    };
    sourceRoot = "source/projects/clr";
  };
in
builtins.mapAttrs (pname: attrs: stdenv.mkDerivation (common // { inherit pname; } // attrs)) {
  strip = {
    patches = [ ./bare.patch ];
    patchFlags = [ "-p0" ];
  };
  folder = {
    patches = [ ./shared.patch ];
    patchFlags = [
      "-p1"
      "-d"
      "../.."
    ];
  };
  fuzz = {
    patches = [ ./fuzzy.patch ];
  };
  no-fuzz = {
    patches = [
      ./fuzzy.patch
      ./absent.patch
    ];
    patchFlags = [
      "-p1"
      "--fuzz=0"
    ];
  };
  other-flag = {
    patches = [ ./clean.patch ];
    patchFlags = [
      "-p1"
      "--ignore-whitespace"
    ];
  };
  own-phase = {
    patches = [ ./clean.patch ];
    patchPhase = "patch -p1 <$patches";
  };
  built = {
    patches = [ (runCommand "made.patch" { } "") ];
  };
}
