# What it takes to run tensilelite, the kernel generator of hipblaslt and hipsparselt.
{
  lib,
  writeTextDir,
  python3,
  boost,
  clr,
  # Where tensilelite is, from the recipe's source root.
  directory,
  workerMemoryMiB,
}:
let
  compiler = "${clr}/bin/amdclang++";
in
{
  edits = [
    {
      # Some stages would start a worker for every CPU, whatever the build may use.
      file = "${directory}/Tensile/Common/Parallel.py";
      from = "len(os.sched_getaffinity(0))";
      to = ''int(os.environ["TENSILE_WORKERS"])'';
    }
    {
      # The parent process would keep the text of every kernel of every GPU, though it is already assembled.
      file = "${directory}/Tensile/TensileCreateLibrary/Run.py";
      from = "return processed_kernel\n";
      to = "return processed_kernel._replace(src=None, header=None)\n";
    }
    {
      file = "${directory}/Tensile/CustomYamlLoader.py";
      from = "from pathlib import Path\n";
      to = "from pathlib import Path\nfrom sys import intern\n";
    }
    {
      # Every solution repeats the same hundreds of keys, and each would be a string of its own.
      file = "${directory}/Tensile/CustomYamlLoader.py";
      from = "return value\n\ndef load_yaml_stream(";
      to = "return intern(value)\n\ndef load_yaml_stream(";
    }
    {
      # One command compiles the helper kernels, for one GPU after another.
      file = "${directory}/Tensile/Toolchain/Component.py";
      from = ''"-x", "hip", "-O3",'';
      to = ''"-x", "hip", "-O3", "-parallel-jobs=" + environ["TENSILE_WORKERS"],'';
    }
  ];

  python = python3.withPackages (
    python: with python; [
      joblib
      msgpack
      nanobind
      packaging
      pyyaml
      setuptools
    ]
  );

  env = {
    ROCM_PATH = clr;
    TENSILE_ROCM_ASSEMBLER_PATH = compiler;
    TENSILE_GEN_ASSEMBLY_TOOLCHAIN = compiler;
    # The cache would be in the home directory.
    TENSILE_DISABLE_HELPER_CACHE = "1";
  };
  preConfigure = ''
    # shellcheck source=/dev/null
    source ${../../../nix/build-support/worker-count.sh}
    TENSILE_WORKERS=$(workerCount ${toString workerMemoryMiB})
    export TENSILE_WORKERS CXX=${compiler}
    appendToVar cmakeFlags "-DTENSILELITE_BUILD_PARALLEL_LEVEL=$TENSILE_WORKERS"
  '';

  cmakeOptions = {
    # stinkytofu may include this module from the monorepo's cmake directory, which the pins leave out.
    CMAKE_MODULE_PATH = writeTextDir "ClangTidy.cmake" ''
      function(add_clang_tidy_custom_target)
      endfunction()
    '';
    # It would be downloaded.
    FETCHCONTENT_SOURCE_DIR_NANOBIND = python3.pkgs.nanobind.src;
    # cmake 4.4 configures again midway, and loses nanobind.
    CMAKE_SUPPRESS_REGENERATION = true;
    Boost_INCLUDE_DIR = "${lib.getDev boost}/include";
    HIPBLASLT_ENABLE_MARKER = false;
    HIPBLASLT_ENABLE_ROCROLLER = false;
  };
}
