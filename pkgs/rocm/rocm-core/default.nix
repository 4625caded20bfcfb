{
  lib,
  stdenv,
  mkRocmPackage,
  writeText,
}:

mkRocmPackage stdenv.mkDerivation (
  finalAttrs:
  let
    # Tags have two numbers, and ROCm reports three.
    version = lib.versions.pad 3 finalAttrs.version;
    twoDigits = part: lib.fixedWidthString 2 "0" (part version);
    variables = {
      ROCM_VERSION = version;
      ROCM_LIBPATCH_VERSION =
        lib.versions.major version + twoDigits lib.versions.minor + twoDigits lib.versions.patch;
      ROCM_BUILD_ID = "nix";
    };
  in
  {
    pname = "rocm-core";

    edits = [
      {
        # There is no merged root, so a dependent's own ROCM_PATH must survive finding this package.
        file = "cmake_modules/rocm-core-config.cmake.in";
        from = ''set_and_check(ROCM_PATH "''${PACKAGE_PREFIX_DIR}")'';
        to = ''
          if(NOT ROCM_PATH)
            set(ROCM_PATH "$ENV{ROCM_PATH}")
          endif()
          if(NOT ROCM_PATH)
            set(ROCM_PATH "''${PACKAGE_PREFIX_DIR}")
          endif()'';
      }
    ];

    env = variables;
    cmakeOptions = {
      inherit (variables) ROCM_VERSION ROCM_LIBPATCH_VERSION;
      BUILD_ID = variables.ROCM_BUILD_ID;
    };
    setupHook = writeText "rocm-core-setup-hook" (
      lib.concatLines (lib.mapAttrsToList (name: value: "export ${name}=${value}") variables)
    );

    passthru = { inherit (variables) ROCM_VERSION ROCM_LIBPATCH_VERSION; };
    meta.description = "Version and install path of a ROCm release";
  }
)
