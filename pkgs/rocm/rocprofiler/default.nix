{
  stdenv,
  mkGpuPackage,
  symlinkJoin,
  python3,
  elfutils,
  gtest,
  libpciaccess,
  libxml2,
  numactl,
  aqlprofile,
  clr,
  llvm,
  mpi,
  rocdbgapi,
  rocm-core,
  rocm-device-libs,
  rocm-runtime,
  roctracer,
  gpuTargets ? null,
}:
let
  # It looks for all of these below one prefix.
  rocmTree = symlinkJoin {
    name = "rocmtoolkit-merged";
    paths = [
      clr
      rocdbgapi
      rocm-core
      rocm-device-libs
      rocm-runtime
      roctracer
    ];
    postBuild = ''rm -rf "$out/nix-support"'';
  };
in
mkGpuPackage.override { inherit clr; } stdenv.mkDerivation {
  pname = "rocprofiler";
  inherit gpuTargets;

  edits = [
    {
      # The tests need a GPU.
      file = "CMakeLists.txt";
      from = "set(ROCPROFILER_BUILD_TESTS ON)";
      to = "";
    }
  ];
  # The pin has the submodules, and a later definition wins.
  postPatch = ''
    printf '%s\n' "" 'function(ROCPROFILER_CHECKOUT_GIT_SUBMODULE)' 'endfunction()' >>cmake_modules/rocprofiler_utils.cmake
    patchShebangs --build .
  '';

  nativeBuildInputs = [
    (python3.withPackages (
      python: with python; [
        barectf
        cppheaderparser
        lxml
        pandas
        pyyaml
      ]
    ))
  ];
  buildInputs = [
    aqlprofile
    elfutils
    gtest
    libpciaccess
    libxml2
    llvm.clang-unwrapped
    llvm.llvm
    mpi
    numactl
  ];
  propagatedBuildInputs = [ rocmTree ];
  includes = [
    elfutils
    libpciaccess
    numactl
    rocmTree
  ];

  # The runtime opens aqlprofile by name, and finds it only if it is already loaded.
  postFixup = ''
    find "$out/lib" -maxdepth 1 -type f -name '*.so*' \
      -exec patchelf --add-rpath ${aqlprofile}/lib {} + -exec patchelf --add-needed libhsa-amd-aqlprofile64.so {} +
    ln -sf ${clr}/bin/rocm_agent_enumerator "$out/bin"
  '';

  passthru.rocmtoolkit-merged = rocmTree;
  meta.description = "The older profiler for AMD GPUs";
}
