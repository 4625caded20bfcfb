# The attributes of nixpkgs' ROCm set that AMD's archives have.
#
#   files       must exist, and each `.so` among them must load
#   programs    must be in `bin`; the first is the main one
#   calls       other libraries whose kernels must be there too, if it loads them
#   setupHooks  what it does in a build that has it as an input
let
  headers = name: {
    files = [
      "include/${name}"
      "lib/cmake/${name}"
    ];
  };
  library = name: { files = (headers name).files ++ [ "lib/lib${name}.so" ]; };
  setsRocmPath = "$root/nix-support/setup-hook";
in
{
  amdsmi = {
    files = [
      "include/amd_smi"
      "lib/libamd_smi.so"
    ];
    programs = [ "amd-smi" ];
  };
  aqlprofile.files = [ "lib/libhsa-amd-aqlprofile64.so" ];
  clr = {
    files = [
      "bin/hipcc"
      "include/hip"
      "lib/cmake/hip"
      "lib/cmake/hip-lang"
      "lib/libamdhip64.so"
      "lib/libhiprtc.so"
      # HIP opens it by name, at its first use.
      "lib/libamd_comgr.so"
      "llvm/bin/clang++"
    ];
    setupHooks = [ setsRocmPath ];
  };
  composable_kernel.files = [
    "include/ck"
    "include/ck_tile"
  ];
  half.files = [ "include/half" ];
  hip-common.files = [ "include/hip" ];
  hipblas = library "hipblas" // {
    calls = [
      "hipblaslt"
      "rocblas"
      "rocsolver"
    ];
    setupHooks = [
      ../rocm/hipblas/setup-hook.sh
      ./ollama-hook.sh
    ];
  };
  hipblas-common = headers "hipblas-common";
  hipblaslt = library "hipblaslt";
  hipcc = {
    programs = [
      "hipcc"
      "hipconfig"
    ];
    setupHooks = [ setsRocmPath ];
  };
  hipcub = headers "hipcub";
  hipfft = library "hipfft" // {
    calls = [ "rocfft" ];
  };
  hipfile.files = [ "lib/libhipfile.so" ];
  hipify.programs = [
    "hipify-clang"
    "hipify-perl"
  ];
  hiprand = library "hiprand" // {
    calls = [ "rocrand" ];
  };
  hipsolver = library "hipsolver" // {
    calls = [
      "rocblas"
      "rocsolver"
      "rocsparse"
    ];
  };
  hipsparse = library "hipsparse" // {
    calls = [ "rocsparse" ];
  };
  hipsparselt = library "hipsparselt";
  miopen = {
    files = (headers "miopen").files ++ [ "lib/libMIOpen.so" ];
    calls = [
      "hipblaslt"
      "rocblas"
    ];
  };
  rccl = library "rccl";
  rdc = {
    files = [
      "include/rdc"
      "lib/librdc_bootstrap.so"
    ];
    programs = [
      "rdci"
      "rdcd"
    ];
  };
  rocalution = library "rocalution" // {
    calls = [
      "rocblas"
      "rocrand"
      "rocsparse"
    ];
  };
  rocblas = {
    files = (library "rocblas").files ++ [ "lib/rocblas/library" ];
    calls = [ "hipblaslt" ];
  };
  rocdbgapi.files = [
    "include/amd-dbgapi"
    "lib/librocm-dbgapi.so"
  ];
  rocfft = library "rocfft";
  rocgdb.programs = [ "rocgdb" ];
  rocm-cmake.files = [
    "share/rocm"
    "share/rocmcmakebuildtools"
  ];
  rocm-comgr = library "amd_comgr";
  rocm-core.files = (library "rocm-core").files ++ [ ".info/version" ];
  rocm-device-libs.files = [ "amdgcn/bitcode/ocml.bc" ];
  rocm-runtime.files = [
    "include/hsa"
    "lib/cmake/hsa-runtime64"
    "lib/libhsa-runtime64.so"
  ];
  rocminfo.programs = [
    "rocminfo"
    "rocm_agent_enumerator"
  ];
  rocprim = headers "rocprim";
  rocprof-trace-decoder.files = [ "lib/librocprof-trace-decoder.so" ];
  rocprofiler-register = library "rocprofiler-register";
  rocprofiler-sdk = library "rocprofiler-sdk";
  rocr-debug-agent.files = [ "lib/librocm-debug-agent.so" ];
  rocrand = library "rocrand";
  rocshmem = headers "rocshmem";
  rocsolver = library "rocsolver" // {
    calls = [ "rocblas" ];
  };
  rocsparse = library "rocsparse" // {
    calls = [ "rocblas" ];
  };
  rocthrust.files = [
    "include/thrust"
    "lib/cmake/rocthrust"
  ];
  roctracer.files = [
    "include/roctracer"
    "lib/libroctracer64.so"
    "lib/libroctx64.so"
  ];
  rocwmma = headers "rocwmma";
}
