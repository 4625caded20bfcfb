# Cases on the flake's programs, with the stand-in for AMD's archive unless they say otherwise.
pkgs: programs: kyojin:
let
  inherit (pkgs) lib;
  on = gpu: command: { inherit command gpu; };
  onEach = commandOf: lib.mapAttrsToList (gpu: own: on gpu (commandOf own)) programs;
  inherit (programs.gfx1151) llama-cpp stable-diffusion-cpp whisper-cpp;

  templateOn =
    own:
    "${
      pkgs.callPackage ../../../templates/hip/package.nix { rocm-sdk = own.rocmPackages.sdk; }
    }/bin/hello-hip";

  # A self-test ends with the status 1 whatever is amiss, so this also asks that no step is worse than wrong.
  selftestCase = shows: kernel: runs: twin: {
    inherit kernel shows;
    runs = map (run: run // { command = withStepsStatus run.command; }) runs;
    twin = twin // {
      command = withStepsStatus twin.command;
    };
    right = "All values are right on the emulator. No GPU was tested.";
  };
  withStepsStatus = command: ''
    ${command} | tee report && exit
    if grep -qE '^(ok|FAILED|CRASHED|TIMED OUT|NOT RUN) ' report; then exit 1; fi
    exit 3
  '';

  generate =
    options:
    "${llama-cpp}/bin/llama-completion --model ${llama-cpp.selftest.models.q4_0} --prompt 'The same on both, for more than a batch' --n-predict 8 --temp 0 --no-display-prompt --no-warmup ${options}";
  compareTokens = ''
    on_cpu=$(${generate "--device none"} 2>/dev/null)
    offloaded=$(${generate "--gpu-layers 99 --verbose"} 2>log) || { echo "With the GPU it ends with $?." && tail -n 20 log && exit 1; }
    grep 'offloaded 3/3 layers to GPU' log
    echo "CPU: $on_cpu, offloaded: $offloaded"
    [[ $on_cpu =~ ^[a-z]{8}$ ]]
    if [[ $on_cpu != "$offloaded" ]]; then echo 'The values are wrong.' && exit 3; fi
    echo "The tokens agree with the CPU's."
  '';

  dispatchOnly = name: says: command: {
    shows = [ name ];
    runs = [ (on "gfx1151" command) ];
    kernel = ".*im2col";
    onFake = {
      inherit says;
      status = 0;
    };
    hasValues = false;
    twin = on "gfx1201" command // {
      says = "This machine has gfx1201.";
    };
  };

  launch =
    package: module: "${package}/bin/kyojin-python -c 'import ${module} as kernel; kernel.launch()'";
  kyojinCase = command: {
    shows = [ "Kyojin's launcher" ];
    runs = [ (on "gfx1151" command) ];
    kernel = "gr_mix$";
    twin = on "gfx1201" command // {
      says = "hipModuleLoad: status";
    };
  };
in
{
  template = {
    shows = [ "the HIP template" ];
    runs = onEach templateOn;
    kernel = ".*take_roots";
    onFake = {
      status = 0;
      says = "the root of 9 is";
    };
    right = "the root of 9 is 3.";
    twin = on "gfx1201" (templateOn programs.gfx1151) // {
      # This runtime crashes where a program has no code for the GPU.
      says = "ended with the status 139";
    };
  };

  llama-cpp = {
    shows = [ "llama-cpp" ];
    runs = [ (on "gfx1151" compareTokens) ];
    kernel = ".*mul_mat_qIL9ggml_type2E";
    twin = on "gfx1201" "export ROCR_VISIBLE_DEVICES=0; ${compareTokens}" // {
      says = "With the GPU it ends with 139.";
    };
  };

  # Neither model has weights, so there are no values to compare.
  whisper-cpp = dispatchOnly "whisper-cpp" "total time" ''
    ${lib.getExe whisper-cpp} --no-flash-attn --model ${whisper-cpp.src}/models/for-tests-ggml-tiny.en.bin ${whisper-cpp.src}/samples/jfk.wav
  '';
  stable-diffusion-cpp = dispatchOnly "stable-diffusion-cpp" "64 x 64" ''
    ${pkgs.python3.interpreter} ${../programs/upscaler.py}
    ${lib.getExe stable-diffusion-cpp} --mode upscale --upscale-model upscaler.safetensors --init-img in.png --output out.png
    od --address-radix=n --format=u4 --endian=big --skip-bytes=16 --read-bytes=8 out.png | awk '{ print $1, "x", $2 }'
  '';

  selftest = selftestCase [ "selftest" ] "Cijk_" (onEach (own: lib.getExe own.selftest)) (
    on "gfx1151" "ROCBLAS_TENSILE_LIBPATH=$TMPDIR ${lib.getExe programs.gfx1151.selftest}"
    // {
      says = "CRASHED   rocBLAS GEMM in f32";
    }
  );
  selftest-from-source =
    let
      command = lib.getExe programs.gfx1100.selftest-from-source;
    in
    selftestCase [ "selftest-from-source" ] "Cijk_" [ (on "gfx1100" command) ] (
      on "gfx1201" command // { says = "there is no gfx1100"; }
    );
  llama-cpp-selftest =
    selftestCase [ "llama-cpp.selftest" ] ".*mul_mat_qIL9ggml_type2E"
      [ (on "gfx1151" (lib.getExe llama-cpp.selftest)) ]
      (
        on "gfx1151" "ROCBLAS_TENSILE_LIBPATH=$TMPDIR ${lib.getExe llama-cpp.selftest}"
        // {
          says = "CRASHED   logits in f16";
        }
      );

  kyojin-on-binaries = kyojinCase (launch kyojin.onBinaries "exllamav3.modules.gr_fn.gr_mix_hip");
  kyojin-on-source = kyojinCase (launch kyojin.older "gr_mix_hip");
}
