{
  stdenv,
  fetchFromGitHub,
  cmake,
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
  moved = {
    sourceRoot = "source/projects/moved";
    postPatch = "patchShebangs bin";
  };
  dot = {
    sourceRoot = ".";
    postPatch = "patchShebangs bin";
  };
  unknown = {
    sourceRoot = cmake.folder;
    postPatch = "patchShebangs bin";
  };
}
