# Builds each recipe, and uses what it installed.
pkgs: rocm:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith ldd showing;
  check =
    name: inputs: script:
    showing { ${name} = "built from ${rocm.${name}.version}"; } (
      checkWith rocm.stdenv name inputs script
    );
  # Fails unless cmake finds `name` in `package`, and every file that its targets name exists.
  findPackage = package: name: ''
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(user C CXX)' \
      'find_package(${name} REQUIRED CONFIG NO_DEFAULT_PATH PATHS ${package})' >CMakeLists.txt
    cmake -B build
  '';
in
{
  toolchain =
    showing { llvm = "the toolchain's assembly, around Debian's clang ${rocm.llvm.llvm.version}"; }
      (
        checkWith rocm.stdenv "toolchain" [ ] ''
          test "$(command -v "$CXX")" = ${rocm.rocm-toolchain}/bin/clang++

          # The C and C++ libraries come from the prefix.
          $CXX -fopenmp -H ${../programs/host.cpp} -o host 2>headers
          grep -E '^\. ${rocm.rocm-toolchain.gcc-prefix}/.*/vector$' headers
          grep -E ' ${rocm.rocm-toolchain.gcc-prefix}/.*/stdio.h$' headers
          test "$(./host)" = 4950

          # A gfx1151 kernel, with the device libraries that this toolchain built. Compression is the default.
          $CXX -x hip --offload-arch=gfx1151 --offload-device-only -nogpuinc \
            --rocm-device-lib-path=${rocm.rocm-device-libs}/amdgcn/bitcode ${../programs/bare-kernel.hip} -o kernel
          test "$(head -c 4 kernel)" = CCOB
          clang-offload-bundler --type=o --unbundle --targets=hipv4-amdgcn-amd-amdhsa--gfx1151 --input=kernel --output=code
          llvm-readelf --file-header code | grep gfx1151
          llvm-objdump --disassemble code | grep v_sqrt
        ''
      );

  rocm-device-libs = check "rocm-device-libs" [ pkgs.cmake ] ''
    ${findPackage rocm.rocm-device-libs "AMDDeviceLibs"}
    echo 'get_target_property(file ocml IMPORTED_LOCATION)
      file(COPY_FILE ''${file} ocml.bc)' >>CMakeLists.txt
    cmake -B build
    llvm-nm ocml.bc | grep __ocml_sqrt_f32
  '';

  hipcc = check "hipcc" [ ] ''
    HIP_PLATFORM=amd HIP_CLANG_PATH=${rocm.rocm-toolchain}/bin ${rocm.hipcc}/hip/bin/hipconfig --hipclangpath |
      grep ${rocm.rocm-toolchain}
  '';

  rocm-runtime = check "rocm-runtime" [ pkgs.cmake ] ''
    ${findPackage rocm.rocm-runtime "hsa-runtime64"}
    $CC ${../programs/hsa-status.c} -I${rocm.rocm-runtime}/include -L${lib.getLib rocm.rocm-runtime}/lib -lhsa-runtime64 -o status
    ${ldd} ./status | grep ${rocm.rocm-runtime}
    ./status | grep HSA_STATUS_SUCCESS
  '';

  clr = check "clr" [ pkgs.cmake pkgs.patchelf rocm.clr ] ''
    test "$HIP_PATH" = ${rocm.clr}
    grep -x ${rocm.clr}/lib/libamdocl64.so ${rocm.clr.icd}/etc/OpenCL/vendors/amdocl64.icd
    test -e ${rocm.clr}/lib/libamdocl64.so
    patchelf --print-rpath ${rocm.clr}/lib/libhiprtc.so | grep ${rocm.clr}/lib
    amdclang++ --version

    # The wrapper alone must be enough.
    env -i ${rocm.clr}/bin/hipcc --offload-arch=gfx1151 -H -shared -fPIC ${../small-rocblas/library/src/axpy.cpp} -o axpy.so 2>headers
    grep -F ${rocm.clr}/include/hip/hip_runtime.h headers
    grep -c CCOB axpy.so
    ${findPackage rocm.clr "hip"}
  '';

  roctracer =
    check "roctracer" [ ]
      "llvm-nm --dynamic ${rocm.roctracer}/lib/libroctracer64.so | grep roctracer_enable_callback";

  hipblas-common = check "hipblas-common" [ pkgs.cmake ] (
    findPackage rocm.hipblas-common "hipblas-common"
  );
}
