{
  stdenv,
  fetchFromGitHub,
  fetchpatch,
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
  excludes.patches = [
    (fetchpatch {
      name = "excludes.patch";
      url = "https://github.com/ROCm/systems/commit/rocm-7.3.0.patch";
      relative = "projects/clr";
      excludes = [ "a.txt" ];
      hash = "sha256-fQFeBL4JqHnFy7sPTVgvdFHYQW7lB43OUqfoAV/zMxk=";
    })
  ];
  strip.patches = [
    (fetchpatch {
      name = "strip.patch";
      url = "https://github.com/ROCm/systems/commit/rocm-7.3.0.patch";
      stripLen = 2;
      includes = [ "*.txt" ];
      hash = "sha256-kQ+15XhHewIzFUjeCUBqjVZ7CJaDRkv2Gof9RdxtIE8=";
    })
  ];
  prefix.patches = [
    (fetchpatch {
      name = "prefix.patch";
      url = "https://github.com/ROCm/systems/commit/rocm-7.3.0.patch";
      relative = "projects/clr";
      extraPrefix = "elsewhere/";
      hash = "sha256-71CCTDXwqwfIoy2DicaucQmXzX+Y1Tzs5vcdTmdAkd8=";
    })
  ];
  revert.patches = [
    (fetchpatch {
      name = "revert.patch";
      url = "https://github.com/ROCm/systems/commit/rocm-7.3.0.patch";
      relative = "projects/clr";
      revert = true;
      hash = "sha256-yxP4oqxeWD7nzJ/DGNYwTCOyNYjteqIswtncUwGNKCY=";
    })
  ];
  script.patches = [
    (fetchpatch {
      name = "script.patch";
      url = "https://github.com/ROCm/systems/commit/rocm-7.3.0.patch";
      postFetch = "true";
      hash = "sha256-16pzuBuFd1NA2zzoKA44PdubBH+m8RftN4/0PHQ9Q8c=";
    })
  ];
}
