{ gdb, fetchFromGitHub }:
gdb.overrideAttrs (_: rec {
  version = "7.2.3";
  src = fetchFromGitHub {
    owner = "ROCm";
    repo = "debugger";
    tag = "rocm-${version}";
    hash = "sha256-RB9cnzdWX9fA42IMOn2Fmk/lYh+vbVA3TclCxGyWuVs=";
  };
})
