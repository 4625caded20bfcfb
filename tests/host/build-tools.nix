# Replaces the tools and libraries that the recipes take from nixpkgs with Debian's. nixpkgs' own
# setup hooks stay, since the recipes depend on what they do.
final: prev:
let
  inherit (prev) lib;
  inherit (final) hostLibrary hostTool;
  hookOf = package: prev.path + "/pkgs/by-name/${package}/setup-hook.sh";
in
lib.genAttrs [
  "gcc-unwrapped"
  "amd-blis"
  "autoPatchelfHook"
  "blas"
  "fmt"
  "hwdata"
  "lapack"
  "sqlite"
  "suitesparse"
  "boost"
  "gtest"
  "msgpack-cxx"
  "elfutils"
  "khronos-ocl-icd-loader"
  "libGL"
  "libbacktrace"
  "libdrm"
  "libffi"
  "libx11"
  "libxml2"
  "lsb-release"
  "ncurses"
  "numactl"
  "xorgproto"
  "zlib"
] hostLibrary
// lib.mapAttrs (name: programs: hostTool name programs { }) {
  lndir = [ "lndir" ];
  patchelf = [ "patchelf" ];
  perl = [ "perl" ];
  pkg-config = [ "pkg-config" ];
  patchelfUnstable = [ "patchelf" ];
  unzip = [ "unzip" ];
  xxd = [ "xxd" ];
}
// {
  gfortran = hostTool "gfortran" [ "ar" "gfortran" "ranlib" ] { } // {
    cc.lib = hostLibrary "libgfortran";
  };
  runtimeShell = "/bin/bash";
  # Only nixpkgs' patched cmake reads the variable that its hook sets.
  cmake = hostTool "cmake" [ "cmake" "ctest" ] {
    setupHook = builtins.toFile "cmake-hook" (
      lib.replaceStrings [ "NIXPKGS_CMAKE_PREFIX_PATH" ] [ "CMAKE_PREFIX_PATH" ] (
        lib.readFile (hookOf "cm/cmake")
      )
    );
  };
  ninja = hostTool "ninja" [ "ninja" ] { setupHook = hookOf "ni/ninja"; };
  python3 = hostTool "python3" [ "python3" ] {
    passthru = {
      withPackages = _: final.python3;
      interpreter = "${final.python3}/bin/python3";
    };
  };
}
