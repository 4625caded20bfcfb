# The flake's Kyojin recipe on a small tree with its layout. hipcc is clr's. torch is an empty module,
# and buildPythonPackage is reduced to building and unpacking the wheel with Debian's Python.
pkgs: rocm: sdk:
let
  inherit (pkgs) lib;
  inherit (pkgs.python3) sitePackages;
  withFile = name: path: pkgs.runCommand name { } "install -D /dev/null $out/${path}";
  # The small tree uses nothing of these.
  empty = names: lib.genAttrs names (name: pkgs.runCommand name { } "mkdir $out");

  pythonHeaders = pkgs.runCommand "python-headers" { } ''
    mkdir $out
    for folder in /debian-whole/usr/include/{,x86_64-linux-gnu/}python3.*; do cp -r $folder/* $out; done
  '';

  rocmPackages =
    empty [
      "hipblas"
      "hipblas-common"
      "hipblaslt"
      "hipcub"
      "hiprand"
      "hipsolver"
      "rocblas"
      "rocprim"
      "rocrand"
      "rocsolver"
      "rocsparse"
      "rocthrust"
    ]
    // {
      inherit (rocm)
        clr
        rocm-comgr
        rocm-core
        rocm-device-libs
        rocm-runtime
        ;
      hipsparse = withFile "hipsparse" "include/only-in-hipsparse.h";
    };
  torchWithRocm = withFile "torch" "${sitePackages}/torch.py" // {
    inherit rocmPackages;
  };
  python3Packages =
    empty [
      "aiohttp"
      "huggingface-hub"
      "jinja2"
      "llguidance"
      "marisa-trie"
      "ninja"
      "numpy"
      "pillow"
      "pybind11"
      "pydantic"
      "pyyaml"
      "rich"
      "safetensors"
      "setuptools"
      "tokenizers"
      "typing-extensions"
      "wheel"
    ]
    // {
      inherit torchWithRocm;
      python = {
        inherit sitePackages;
        inherit (pkgs.python3) interpreter;
      };
      makePythonPath = packages: lib.makeSearchPath sitePackages (packages ++ [ torchWithRocm ]);
      buildPythonPackage =
        attrs:
        pkgs.stdenv.mkDerivation (
          attrs
          // {
            nativeBuildInputs = [
              pkgs.unzip
              (pkgs.python3.withPackages (python: [
                python.build
                python.setuptools
              ]))
            ];
            env = attrs.env // {
              CPATH = pythonHeaders;
            };
            buildPhase = "runHook preBuild; python3 -m build --no-isolation --wheel";
            installPhase = "mkdir -p $out/${sitePackages}; unzip -q dist/*.whl -d $out/${sitePackages}; runHook postInstall";
          }
        );
    };

  kyojinOf =
    change:
    pkgs.kyojin.override {
      inherit python3Packages;
      source =
        pkgs.runCommand "kyojin.tar.gz"
          { passthru = { inherit (pkgs.rocmPackages_10.sources.kyojin) pin; }; }
          ''
            cp -r --no-preserve=mode ${../small-kyojin} kyojin
            (cd kyojin && ${change})
            tar -czf $out kyojin
          '';
    };
  older = kyojinOf "true";
  newer = kyojinOf "mv gr exllamav3/modules/gr_fn";
  withSdk = older.override { jitSdk = sdk; };
  broken = kyojinOf "echo mistake >gr/gr_mix.hip";
  check = name: script: pkgs.runCommand "check-${name}" { } "${script}\ntouch $out";
  variable =
    package: name: ''${package}/bin/kyojin-python -c 'import os; print(os.environ.get("${name}"))' '';
in
lib.mapAttrs check {
  kyojin-layouts = ''
    for report in ${older.tests.kernels} ${newer.tests.kernels}; do
      test "$(grep -c '^ok ' $report)" = 5
      for kind in ELF bundle 'compressed bundle'; do grep ": $kind," $report; done
    done
    cd ${older.engine}/${sitePackages}/exllamav3
    ls model/dense_gemm_tune_seed.txt modules/attention_fn/qsa_proof/proved.ok
  '';

  kyojin-settings = ''
    test "$(env -i ${variable older "EXL3_EXPANDABLE_SEGMENTS"})" = 0
    test -x "$(env -i ${variable older "CC"})"
    test "$(env -i CC=mine ${variable older "CC"})" = mine
    test "$(env -i EXL3_EXPANDABLE_SEGMENTS=1 ${variable older "EXL3_EXPANDABLE_SEGMENTS"})" = 1
    test "$(env -i EXL3_ROCM_SDK=/mine ${variable older "EXL3_HIPCC"})" = None
    env -i PYTHONPATH=/mine ${variable older "PYTHONPATH"} | grep '^/mine:'
  '';

  kyojin-sdk-jit = ''
    test "$(env -i ${withSdk}/bin/kyojin-check | grep -c '^ok ')" = 5
    # The server has torch's bitcode, and the compiler that it starts has the SDK's.
    test "$(env -i ${variable withSdk "HIP_DEVICE_LIB_PATH"})" = ${rocmPackages.rocm-device-libs}/amdgcn/bitcode
    env -i ${withSdk}/bin/kyojin-python -c 'import os; os.system("$EXL3_ROCM_SDK/bin/hipcc -v --genco --offload-arch=gfx1151 ${../small-kyojin/gr/gr_mix.hip}")' 2>log
    grep -q -- '-mlink-builtin-bitcode ${sdk}/' log
  '';

  kyojin-failures = ''
    if ${broken}/bin/kyojin-check >report; then exit 1; fi
    grep -A 1 '^FAILED  gr_mix_hip' report | grep "unknown type name 'mistake'"
    test "$(grep -c '^ok ' report)" = 4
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
