# The flake's Kyojin recipes on a small tree with its layout. hipcc is clr's or the SDK's. torch is a few
# lines, and buildPythonPackage is reduced to building and unpacking the wheel with Debian's Python.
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
        rocm-runtime
        ;
      # Debian's comgr reads them at run time, and its LLVM is older than the one that built the scope's.
      rocm-device-libs =
        pkgs.runCommand "rocm-device-libs" { }
          "mkdir $out; cp -rL ${sdk}/lib/llvm/amdgcn $out";
      hipsparse = withFile "hipsparse" "include/only-in-hipsparse.h";
    };
  torchWith =
    script:
    pkgs.runCommand "torch" { } ''
      mkdir -p $out/${sitePackages}
      cd $out/${sitePackages}
      printf 'import types\ncuda = types.SimpleNamespace()\n' >torch.py
      ${script}
    '';
  torchWithRocm = torchWith "" // {
    inherit rocmPackages;
    version = "2.11.0";
  };
  # Like AMD's, it loads a HIP runtime of its own. Triton is PyPI's.
  amdTorch =
    torchWith ''
      mkdir _rocm_sdk_core
      ln -s ${sdk}/lib/{*.so*,llvm,rocm_sysdeps} _rocm_sdk_core
      rm _rocm_sdk_core/libamdhip64*
      cp -L ${sdk}/lib/libamdhip64.so.7 _rocm_sdk_core
      echo "import ctypes; ctypes.CDLL('$PWD/_rocm_sdk_core/libamdhip64.so.7', ctypes.RTLD_GLOBAL)" >>torch.py
      ${lib.getExe pkgs.unzip} -q /debian-whole/sources/torch/triton-*.whl -x '*/nvidia/bin/*' '*/nvidia/lib/*'
    ''
    // {
      rocmPackages = { inherit sdk; };
      version = "2.14.0+rocm${sdk.version}";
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
        pythonVersion = "debian";
      };
      makePythonPath =
        packages:
        lib.makeSearchPath sitePackages (
          packages ++ lib.concatMap (package: package.dependencies) packages
        );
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

  sourceWith =
    change:
    pkgs.runCommand "kyojin.tar.gz"
      { passthru = { inherit (pkgs.rocmPackages_10.sources.kyojin) pin; }; }
      ''
        cp -r --no-preserve=mode ${./small} kyojin
        (cd kyojin && ${change})
        tar -czf $out kyojin
      '';
  kyojinOf =
    change:
    pkgs.callPackage ../../../pkgs/programs/kyojin {
      inherit python3Packages;
      source = sourceWith change;
    };
  # What releases after v1.3 have moved and added.
  toLater = "mv gr exllamav3/modules/gr_fn && cp -r --no-preserve=mode ${./later}/. .";
in
{
  inherit amdTorch kyojinOf rocmPackages;
  older = kyojinOf "true";
  later = kyojinOf toLater;
  onBinaries = pkgs.callPackage ../../../pkgs/programs/kyojin/on-binaries.nix {
    # This SDK has no hipSPARSE.
    source = sourceWith "${toLater} && sed -i /hipsparse/d exllamav3/exllamav3_ext/bindings.cpp";
    pytorch = {
      torch = amdTorch;
      pkgs = python3Packages;
    };
  };
}
