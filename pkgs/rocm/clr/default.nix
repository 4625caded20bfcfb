{
  lib,
  stdenv,
  callPackage,
  mkRocmPackage,
  writeText,
  makeWrapper,
  perl,
  python3,
  gcc-unwrapped,
  khronos-ocl-icd-loader,
  libGL,
  libffi,
  libx11,
  libxml2,
  numactl,
  xorgproto,
  zlib,
  zstd,
  hip-common,
  hipcc,
  llvm,
  rocm-comgr,
  rocm-core,
  rocm-device-libs,
  rocm-runtime,
  rocminfo,
  rocprofiler-register,
  allGpuTargets,
  gpuFamilies,
  localGpuTargets ? null,
}:
let
  hipClang = callPackage ./hip-clang.nix { inherit llvm; };
  bitcode = "${rocm-device-libs}/amdgcn/bitcode";
  variables = {
    HIP_PLATFORM = "amd";
    HIP_CLANG_PATH = "${hipClang}/bin";
    HIP_DEVICE_LIB_PATH = bitcode;
    HSA_PATH = rocm-runtime;
  };
  forEachVariable = format: lib.mapAttrsToList format variables;
  # comgr compiles at run time, and the others are for sharing buffers with OpenGL.
  openedByName = [
    libGL
    libx11
    rocm-comgr
  ];
in
mkRocmPackage stdenv.mkDerivation {
  pname = "clr";
  outputs = [
    "out"
    "icd"
  ];

  edits =
    map
      (program: {
        # hipcc has no Windows scripts here.
        file = "hipamd/CMakeLists.txt";
        from = "install(PROGRAMS \${HIPCC_BIN_DIR}/${program}.bat DESTINATION bin)";
        to = "";
      })
      [
        "hipcc"
        "hipconfig"
      ]
    ++ [
      {
        # The empty macro breaks <format> in libstdc++ 16.
        file = "hipamd/include/hip/amd_detail/host_defines.h";
        from = "#define __noinline__\n";
        to = "";
      }
    ];
  scripts = [ "hipamd" ];

  nativeBuildInputs = [
    makeWrapper
    perl
    (python3.withPackages (python: [ python.cppheaderparser ]))
  ];
  buildInputs = [
    khronos-ocl-icd-loader
    libGL
    libffi
    libx11
    libxml2
    llvm.llvm
    numactl
    rocprofiler-register
    zlib
    zstd
  ];
  propagatedBuildInputs = [
    rocm-comgr
    rocm-core
    rocm-device-libs
    rocm-runtime
    rocminfo
  ];
  # rocclr includes these without asking cmake for them.
  includes = [
    libGL
    libx11
    xorgproto
  ];

  # Last, so that the wrapped linker is still found first.
  preConfigure = ''
    export PATH=$PATH:${hipClang}/bin
  '';
  cmakeOptions = {
    CLR_BUILD_HIP = true;
    CLR_BUILD_OCL = true;
    # Without it, cmake reads /etc/os-release.
    BUILD_ICD = true;
    HIP_PLATFORM = "amd";
    HIP_COMMON_DIR = hip-common;
    HIPCC_BIN_DIR = "${hipcc}/bin";
    # The precompiled headers are made with clang and llvm-mc from one directory.
    HIP_LLVM_ROOT = hipClang;
    ROCM_PATH = rocminfo;
    AMD_ICD_LIBRARY_DIR = khronos-ocl-icd-loader;
    CMAKE_POLICY_DEFAULT_CMP0072 = "NEW";
  };
  cmakeBuildType = "RelWithDebInfo";
  separateDebugInfo = true;
  __structuredAttrs = true;
  outputChecks.out.disallowedRequisites = [ gcc-unwrapped.out ];

  postInstall = ''
    chmod +x "$out"/bin/*
    patchShebangs "$out/bin"
    # clang looks for HIP's headers last, so those in a distribution's /usr/include would win.
    wrapProgram "$out/bin/hipcc" --add-flags "-isystem$out/include"
    for program in hipcc hipconfig; do
      wrapProgram "$out/bin/$program" ${
        toString (forEachVariable (name: value: "--set ${name} ${value}"))
      } \
        --set DEVICE_LIB_PATH ${bitcode} --set HIP_PATH "$out" --set ROCM_PATH "$out" \
        --set HIP_LIB_PATH "$out/lib" \
        --prefix PATH : "$out/bin" --prefix LD_LIBRARY_PATH : ${rocm-runtime}/lib
    done

    # Dependents take this output for ROCm's root, and look for all of these in it.
    ln -s ${hipClang} "$out/llvm"
    ln -s ${hipClang}/bin/amdclang{,++} ${rocminfo}/bin/* "$out/bin"
    ln -s ${rocm-core}/include/* "$out/include"
    ln -s ${rocm-core}/.info "$out"

    # Its own loader of OpenCL drivers would hide nixpkgs', and heeds no OCL_ICD_VENDORS.
    rm "$out"/lib/libOpenCL.so*
    ln -s ${lib.getLib khronos-ocl-icd-loader}/lib/libOpenCL.so* "$out/lib"

    rm -f "$out/etc/OpenCL/vendors/amdocl64.icd" "$out/etc/ld.so.conf.d/10-rocm-opencl.conf"
    mkdir -p "$icd/etc/OpenCL/vendors"
    echo "$out/lib/libamdocl64.so" >"$icd/etc/OpenCL/vendors/amdocl64.icd"
  '';

  # libamdhip64 and libhiprtc also open each other by name. An earlier entry would be shrunk away.
  postFixup = ''
    find "$out/lib" -maxdepth 1 -type f -name '*.so*' \
      -exec patchelf --add-rpath "$out/lib:${lib.makeLibraryPath openedByName}" {} +
  '';

  setupHook = writeText "clr-setup-hook" ''
    ${lib.concatLines (forEachVariable (name: value: "export ${name}=${value}"))}
    export HIP_PATH=@out@
    export ROCM_LIBPATCH_VERSION=${rocm-core.ROCM_LIBPATCH_VERSION}
    export NIX_CC_USE_RESPONSE_FILE=0
  '';

  passthru = {
    inherit hipClang;
    hipClangPath = "${hipClang}/bin";
  }
  // import ./gpu-targets.nix {
    inherit
      lib
      allGpuTargets
      gpuFamilies
      localGpuTargets
      ;
  };

  meta.description = "HIP and OpenCL runtimes";
}
