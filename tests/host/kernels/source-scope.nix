# Cases on the runtime, the clr and the libraries that are built here.
pkgs: scopes: tool:
let
  inherit (pkgs) lib;
  inherit (scopes) general perGpu;
  inherit (perGpu) clr;
  steps = ../../../pkgs/programs/selftest/steps;
  compileOn =
    scope: pkgs.callPackage ../../../pkgs/programs/selftest/compile-step.nix { inherit (scope) clr; };

  # `commandOn` takes a scope.
  runsOf =
    gpus: commandOn:
    map (gpu: {
      inherit gpu;
      command = commandOn general;
    }) gpus
    ++ [
      {
        gpu = "gfx1100";
        command = commandOn perGpu;
      }
    ];
  everywhere = runsOf general.allGpuTargets;

  # The twin is the per-GPU scope's program on another GPU.
  ownKernel = shows: kernel: says: commandOn: {
    inherit kernel shows;
    runs = everywhere commandOn;
    twin = {
      inherit says;
      gpu = "gfx1201";
      command = commandOn perGpu;
    };
  };
  user =
    source: names: libraries: scope:
    "${compileOn scope source {
      inherit libraries;
      inputs = lib.attrVals names scope;
      flags = [ "-I${../programs}" ];
    }}";

  compiledAtRunTime = shows: kernel: says: commandOn: {
    inherit kernel shows;
    runs = everywhere commandOn;
    twin = {
      inherit says;
      gpu = "gfx1100";
      # comgr compiles in a temporary directory.
      command = "export TMPDIR=/nowhere; ${commandOn perGpu}";
    };
  };

  # Their kernels are in Debian's builds, which have them for only some GPUs.
  onDebiansKernels = shows: kernel: commandOn: {
    inherit kernel shows;
    runs = runsOf [ "gfx1100" ] commandOn;
    # They pass over a launch that fails.
    twin = rec {
      says = "The kernel was not dispatched.";
      gpu = "gfx950";
      command = ''
        ${commandOn general} || grep '${kernel}' "$FAKE_GPU_DISPATCHES" || { echo '${says}' && exit 1; }
        exit 3
      '';
    };
  };

  joinedRocblas = import ./joined-rocblas.nix pkgs scopes tool;
  gemm = compileOn perGpu (steps + "/rocblas.cpp") {
    inputs = [ joinedRocblas ];
    libraries = [ "rocblas" ];
  };
  joinedHipblaslt = import ./joined-hipblaslt.nix pkgs scopes tool;
  fusedGemm = compileOn perGpu (steps + "/hipblaslt.cpp") {
    inputs = [
      joinedHipblaslt
      perGpu.hipblas-common
    ];
    libraries = [ "hipblaslt" ];
  };
in
{
  hip = ownKernel [
    "clr"
    "hipcc"
    "llvm"
    "rocm-device-libs"
    "rocm-runtime"
  ] "mirror_roots$" "the launch: " (user (steps + "/kernel.hip") [ ] [ ]);
  hiprtc = compiledAtRunTime [ "clr" ] "mirror_roots_at_run_time$" "HIPRTC_ERROR_COMPILATION" (
    user (steps + "/hiprtc.cpp") [ ] [ "hiprtc" ]
  );
  opencl = compiledAtRunTime [ "clr" ] "take_roots$" "clCreateCommandQueueWithProperties: status -6" (
    scope:
    "OCL_ICD_VENDORS=${scope.clr.icd}/etc/OpenCL/vendors ${
      compileOn scope ../programs/opencl.cpp {
        inputs = [
          pkgs.khronos-ocl-icd-loader
          pkgs.opencl-headers
        ];
        libraries = [ "OpenCL" ];
      }
    }"
  );

  rocrand = ownKernel [ "rocrand" ] ".*philox" "rocrand_generate: " (
    user ../programs/rocrand.cpp [ "rocrand" ] [ "rocrand" ]
  );
  rocprim = ownKernel [ "rocprim" ] ".*rocprim.*reduce" "rocprim::reduce: " (
    user ../programs/rocprim.hip [ "rocprim" ] [ ]
  );
  hipcub = ownKernel [ "hipcub" ] ".*sum_in_block" "the launch: " (
    user ../programs/hipcub.hip [ "hipcub" "rocprim" ] [ ]
  );
  rocthrust = ownKernel [ "rocthrust" ] ".*reduce" "invalid device function" (
    user ../programs/rocthrust.hip [ "rocthrust" "rocprim" ] [ ]
  );
  hipfft = compiledAtRunTime [ "hipfft" ] "fft_rtc_fwd_len64" "ended with the status 139" (
    user ../programs/hipfft.cpp [ "hipfft" ] [ "hipfft" ]
  );
  hipsparse = onDebiansKernels [ "hipsparse" ] ".*axpyi" (
    user ../programs/hipsparse.cpp [ "hipsparse" ] [ "hipsparse" ]
  );
  hipsolver = onDebiansKernels [ "hipsolver" ] ".*potf2" (
    user ../programs/hipsolver.cpp [ "hipsolver" ] [ "hipsolver" ]
  );

  hipblaslt-join = {
    shows = [ "hipblaslt" ];
    runs = map (gpu: {
      inherit gpu;
      command = "${fusedGemm} f16";
    }) (lib.attrNames joinedHipblaslt.tensileShards);
    kernel = "Cijk_.*ISA(1100|1151)";
    hasValues = false;
    twin = {
      gpu = "gfx1101";
      command = "${fusedGemm} f16";
      says = "TensileLibrary_lazy_gfx1101.dat";
    };
  };

  rocblas-join = {
    shows = [ "rocblas" ];
    runs = map (gpu: {
      inherit gpu;
      command = "${gemm} f32";
    }) (lib.attrNames joinedRocblas.tensileShards);
    kernel = "Cijk_.*ISA(1030|1100)";
    # The host library has code for it, and the join has no shard.
    twin = {
      gpu = "gfx1101";
      command = "${gemm} f32";
      says = "for GPU arch : gfx1101";
    };
  };
}
