# Kyojin's launchers, and kyojin-check with real compilers.
pkgs: sdk: kyojin: serverCheck:
let
  inherit (pkgs) lib;
  inherit (pkgs.python3) sitePackages;
  inherit (kyojin)
    amdTorch
    kyojinOf
    later
    older
    onBinaries
    ;
  withSdk = older.override { jitSdk = sdk; };
  torchsBitcode = "${kyojin.rocmPackages.rocm-device-libs}/amdgcn/bitcode";

  check = name: script: pkgs.runCommand "check-${name}" { } "${script}\ntouch $out";
  variable =
    package: name: ''${package}/bin/kyojin-python -c 'import os; print(os.environ.get("${name}"))' '';
  kernelsIn = report: ''"$(grep -c '^ok .*\.hip: ' ${report})"'';
  logOf = package: "${pkgs.testers.testBuildFailure package}/testBuildFailure.log";
  compileWithSdk = ''${withSdk}/bin/kyojin-python -c 'import os; os.system("$EXL3_ROCM_SDK/bin/hipcc -v --genco --offload-arch=gfx1151 ${../kyojin/small/gr/gr_mix.hip}")' '';
in
lib.mapAttrs check {
  kyojin-layouts = ''
    test ${kernelsIn older.tests.kernels} = 5
    for kind in ELF bundle 'compressed bundle'; do grep ": $kind," ${older.tests.kernels}; done
    ls ${older.engine}/${sitePackages}/exllamav3/model/dense_gemm_tune_seed.txt

    cat ${later.tests.kernels}
    test ${kernelsIn later.tests.kernels} = 8
    # The other two that are new compile only with their loaders' definitions.
    test "$(grep 'with plain flags' ${later.tests.kernels} | cut -d: -f1)" = 'ok      qsa_prefill_wmma.hip'

    test "$(cd ${later}/bin && echo kyojin-serve-*)" = "$(echo kyojin-serve-{flint,glm,hy4,mimo,qwen})"
    env -i ${later}/bin/kyojin-serve hy4 --help | grep '^usage: serve.py'
    if ${older}/bin/kyojin-serve hy4 2>log; then exit 1; fi
    grep 'has these servers: glm mimo qwen$' log

    test -e ${serverCheck "glm"}
    grep 'has these servers: glm mimo qwen' ${logOf (serverCheck "hy4")}

    if env -i ${older}/bin/kyojin-doctor >report; then exit 1; fi
    grep 'Kyojin runs only on Strix Halo' report
  '';

  kyojin-gcc = ''
    # What Kyojin takes where the launcher names none.
    directory=$(dirname "$(${pkgs.stdenv.cc}/bin/gcc -print-libgcc-file-name)")
    if env -i EXL3_GCC_INSTALL_DIR="$directory" ${later}/bin/kyojin-check >report; then exit 1; fi
    grep "'features.h' file not found" report

    env -i EXL3_GCC_INSTALL_DIR= ${later}/bin/kyojin-check >report
    test ${kernelsIn "report"} = 8
    env -i ${variable later "EXL3_GCC_INSTALL_DIR"} | grep -- '-gcc-prefix/lib/gcc/'
  '';

  kyojin-settings = ''
    test "$(env -i ${variable older "EXL3_EXPANDABLE_SEGMENTS"})" = 0
    test -x "$(env -i ${variable older "CC"})"
    test "$(env -i CC='my cc' ${variable older "CC"})" = 'my cc'
    test "$(env -i EXL3_EXPANDABLE_SEGMENTS=1 ${variable older "EXL3_EXPANDABLE_SEGMENTS"})" = 1
    test "$(env -i EXL3_ROCM_SDK=/mine ${variable older "EXL3_HIPCC"})" = None
    env -i PYTHONPATH=/mine ${variable older "PYTHONPATH"} | grep '^/mine:'

    export HIP_VISIBLE_DEVICES=-1
    HOME=/nowhere ${older}/bin/kyojin-serve-glm 2>&1 | grep 'cannot write to /nowhere/.cache'
    test -z "$(HOME=$TMPDIR ${older}/bin/kyojin-serve-glm 2>&1)"

    # As in `nix develop .#sdk`.
    source ${sdk}/nix-support/setup-hook
    test "$(${variable older "HIP_DEVICE_LIB_PATH"})" = ${torchsBitcode}
    test "$(${variable older "ROCM_PATH"})" = None
    test "$(EXL3_ROCM_SDK=${sdk} ${variable older "HIP_DEVICE_LIB_PATH"})" = None
  '';

  kyojin-sdk-jit = ''
    env -i ${withSdk}/bin/kyojin-check >report
    test ${kernelsIn "report"} = 5
    # The server has torch's bitcode, and the compiler that it starts has the SDK's.
    test "$(env -i ${variable withSdk "HIP_DEVICE_LIB_PATH"})" = ${torchsBitcode}
    env -i ${compileWithSdk} 2>log
    grep -q -- '-mlink-builtin-bitcode ${sdk}/' log

    # A compiler of the user's still gets the bitcode that was exported for it.
    cp -rL ${sdk}/amdgcn/bitcode mine
    env -i EXL3_ROCM_SDK=${sdk} HIP_DEVICE_LIB_PATH="$PWD/mine" ${compileWithSdk} 2>log
    grep -q -- "-mlink-builtin-bitcode $PWD/mine/" log
  '';

  kyojin-on-binaries = ''
    own=${amdTorch}/${sitePackages}/_rocm_sdk_core/libamdhip64.so.7
    cat ${onBinaries.tests.kernels}
    test ${kernelsIn onBinaries.tests.kernels} = 8
    grep -x "ok      HIP runtime: $own" ${onBinaries.tests.kernels}
    grep '^note .*Triton is 3.8.0, so triton-3.7.0-gfx1151.tar.xz is not used' ${onBinaries.tests.kernels}

    source ${sdk}/nix-support/setup-hook
    test "$(${variable onBinaries "HIP_DEVICE_LIB_PATH"})" = None
    test "$(${onBinaries}/bin/kyojin-python -c '
    import torch, triton.backends.amd.driver as driver
    print(driver._get_path_to_hip_runtime_dylib())')" = "$own"

    # The setting that suits nixpkgs' torch.
    if TRITON_LIBHIP_PATH=${sdk}/lib/libamdhip64.so ${onBinaries}/bin/kyojin-check --no-kernels >report; then exit 1; fi
    grep '^FAILED  HIP runtime: .*2 HIP runtimes are loaded' report
  '';

  # Its torch is a few lines, so the matmul cannot run.
  kyojin-check-gpu = ''
    if ${
      lib.getExe (pkgs.callPackage ../../../pkgs/programs/fake-gpu { })
    } --gpu gfx1151 ${later}/bin/kyojin-check --gpu >report; then exit 1; fi
    cat report
    test "$(grep -c '^ok .*\.hip: .*, loaded' report)" = 8
    test "$(grep ^FAILED report | cut -d: -f1)" = 'FAILED  matmul'
  '';

  kyojin-failures = ''
    if ${kyojinOf ''
      echo mistake >gr/gr_mix.hip && rm -r exllamav3/modules/attention_fn/qsa_proof &&
      echo 'int size = SIZE;' >exllamav3/shaped.hip &&
      echo 'def _compile(size): "shaped.hip"' >exllamav3/shaped.py''}/bin/kyojin-check >report; then exit 1; fi
    cat report
    grep -A 1 '^FAILED  gr_mix.hip' report | grep "unknown type name 'mistake'"
    grep '^FAILED  qsa_prefill.hip: RuntimeError: no bounds proof' report
    grep '^UNKNOWN shaped.hip: no value is known for `size` of exllamav3.shaped._compile' report
    test ${kernelsIn "report"} = 3

    grep 'The server glm does not answer --help' ${logOf (kyojinOf "echo mistake >tools/glm/serve.py")}
    grep 'no tools/NAME/serve.py that starts' ${logOf (kyojinOf "rm tools/*/serve.py")}
    grep 'exllamav3_ext was not built' ${
      older.engine.overrideAttrs (old: {
        env = old.env // {
          EXLLAMA_NOCOMPILE = "1";
        };
        postInstall = "if (${old.postInstall}) 2>log; then exit 1; fi; rm -r $out; cp log $out";
      })
    }
  '';
}
