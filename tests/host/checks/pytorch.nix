# pkgs/programs/pytorch on PyPI's torch, torchvision and Triton, which find NVIDIA's wheels as AMD's find
# the SDK's. The wheels that only AMD has are small stand-ins.
debian: sdk:
let
  pkgs = import ../debian {
    nixpkgs = debian.path;
    overlays = [ (import ../pytorch/nixpkgs.nix) ];
  };
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith;
  inherit (pkgs.python314) sitePackages;
  gpu = "gfx1151";

  amd = import ../pytorch/amd-wheels.nix pkgs gpu;
  inherit (amd) wheel;
  fromPypi = lib.genAttrs (lib.concatMap (
    line: lib.defaultTo [ ] (lib.match "([a-z0-9-]+)==.*" line)
  ) (lib.splitString "\n" (lib.readFile ../pypi/torch.txt))) (pkgs.download "torch");

  pytorchWith =
    gpus: index: wheels:
    let
      files = removeAttrs (amd // wheels) [ "wheel" ];
      pin = project: _: {
        version = "1";
        url = "${project}/-cp314-";
        hash = "";
      };
    in
    pkgs.callPackage ../../../pkgs/programs/pytorch {
      inherit gpus;
      callPackage = pkgs.newScope {
        fetchurl = { urls, ... }: files.${dirOf (lib.head urls)};
        wheels = (lib.importJSON ../../../pkgs/programs/pytorch/borrow/wheels.json)."3.12";
      };
      manifest = builtins.toFile "manifest.json" (
        builtins.toJSON {
          format = 1;
          pytorch = {
            inherit index;
            python = "3.14";
            files = lib.mapAttrs pin files;
          };
        }
      );
      extraProjects = lib.filter (lib.hasPrefix "nvidia") (lib.attrNames wheels);
    };
  pytorchOf = pytorchWith [ gpu ] "amd";
  pytorch = pytorchOf fromPypi;
  withEinops = pytorch.withPackages (python: [
    python.einops
    python.torchvision
  ]);

  # Enough of a torch for the build's checks, since the real one takes gigabytes each time.
  small = {
    torch = wheel "torch" ''
      put torch/__init__.py 'import rocm_sdk\nfrom numpy import array as tensor\n'
    '';
    triton = wheel "triton" ''put triton/__init__.py ""'';
  };
  smallWith = project: script: pytorchOf (small // { ${project} = wheel project script; });
  # As PyTorch's own, which holds the code of these GPUs and has no packs.
  ofPytorchOrg =
    gpus:
    pytorchWith gpus "pytorch.org" (
      lib.mergeAttrsList (
        map (import ../pytorch/amd-wheels.nix pkgs) [
          "gfx1030"
          "gfx1100"
          "gfx1201"
        ]
      )
      // {
        triton-rocm = small.triton;
        torch = wheel "torch" ''
          put torch/__init__.py 'from numpy import array as tensor\nfrom . import _C\n'
          put torch/_C.py '_cuda_getArchFlags = lambda: "gfx90a:xnack- gfx1030 gfx1201"'
        '';
      }
    );
  torchvision = pytorch.pkgs.callPackage ../../../pkgs/programs/pytorch/companion.nix {
    inherit (pytorch) torch;
    original = {
      pname = "torchvision";
      version = "0.21.0";
      src = "/debian-whole/sources/pytorch-vision_0.21.0.orig.tar.gz";
      # This release asks a module that setuptools no longer has which Pillow is installed.
      postPatch = "echo 'DistributionNotFound = LookupError; get_distribution = {}.__getitem__; from packaging.version import parse as parse_version' >pkg_resources.py";
      inherit (pytorch) meta;
    };
    # PyPI's torch has no HIP.
    withGpuKernels = false;
  };
  withoutGpu = lib.getExe (debian.callPackage ../../../pkgs/programs/fake-gpu { });
  logOf = package: "${pkgs.testers.testBuildFailure package}/testBuildFailure.log";

  run = python: "env -i HOME=$TMPDIR ${lib.getExe python}";

  # PyPI's torch has no HIP. Its CPU stands in for one GPU, on which $ON_GPU changes each tensor.
  pretendedGpu = pkgs.python314.pkgs.toPythonModule (
    pkgs.runCommand "pretended-gpu" { } ''
      install -D ${../pytorch/pretended_gpu.py} $out/${sitePackages}/pretended_gpu.py
      echo 'import pretended_gpu' >$out/${sitePackages}/pretended_gpu.pth
    ''
  );
  selftestOf = python: "env -i HOME=$TMPDIR ${lib.getExe python.selftest}";
  checks = lib.mapAttrs (name: checkWith pkgs.stdenvNoCC name [ pkgs.unzip ]) {
    pytorch-runs = ''
      # The sandbox is as bare as NixOS: without our help, the C++ library is not found.
      if ${run pytorch} -c 'import ctypes; ctypes.CDLL("${pytorch}/${sitePackages}/torch/lib/libc10.so")' 2>log; then exit 1; fi
      grep 'libstdc++.so.6: cannot open' log

      ${run pytorch} ${../pytorch/use.py}
      for package in numpy PIL.Image rocm_sdk triton; do ${run pytorch} -c "import $package"; done
      env -i ${pytorch}/bin/torchrun --help | grep '^usage: torchrun'

      if ${run pytorch} ${../../../pkgs/programs/pytorch/check_import.py} torch --compiled-for ${gpu} 2>log; then exit 1; fi
      grep 'torch has no code for ${gpu}, only for: sm_' log
    '';

    pytorch-selftest = ''
      if ${selftestOf pytorch} >report; then exit 1; fi
      grep '^FAILED    finding the GPUs: .*driver' report

      pretended=${lib.getExe (pytorch.withPackages (_: [ pretendedGpu ])).selftest}
      ON_GPU=clone $pretended | tee report
      test "$(grep '^ok' report | cut -d: -f1 | xargs)" = 'ok product ok convolution ok attention'
      for change in zeros_like sin log; do
        if ON_GPU=$change $pretended >report; then exit 1; fi
        test "$(grep -c '^WRONG .* values are wrong in f32' report)" = 3
      done
    '';

    pytorch-layout = ''
      cd ${pytorch}/${sitePackages}
      torch=$(dirname "$(realpath torch/lib/libtorch_cpu.so)")
      blas=$(dirname "$(realpath _rocm_sdk_libraries/lib/libhipblas.so.3)")
      ls $torch/../.kpack/torch_${gpu}.kpack $torch/aotriton.images $blas/../.kpack/blas_lib_${gpu}.kpack
      test ! -e ${pytorch}/bin/hipcc
      test "$(cat _rocm_sdk_core/include/hip/amd_detail/host_defines.h)" = '#define __forceinline__ inline'
      ls torch/__pycache__/__init__.*.pyc

      for wheel in ${
        toString [
          fromPypi.torch
          fromPypi.torchvision
          fromPypi.triton
          amd.rocm-sdk-core
        ]
      }; do
        for library in $(unzip -Z1 $wheel '*.so' '*.so.*' 2>/dev/null); do
          unzip -p $wheel $library | cmp - $library
          compared=$((compared + 1))
        done
      done
      test "$compared" -gt 20
    '';

    pytorch-compile = ''
      ${run pytorch} ${../pytorch/compile_kernels.py}
      env -i CXX=mine ${lib.getExe pytorch} -c 'import os, torch; assert os.environ["CXX"] == "mine"'
    '';

    pytorch-hiprtc = ''
      compile="${withoutGpu} --gpu ${gpu} ${lib.getExe (pytorchOf small)} ${../pytorch/compile_at_run_time.py} ${sdk}/lib/libhiprtc.so"
      if $compile 2>log; then exit 1; fi
      grep "file not found" log
      $compile torch
      HIPRTC_COMPILE_OPTIONS_APPEND=-DREFUSE $compile torch 2>log && exit 1
      grep 'as asked' log
    '';

    pytorch-relatives = ''
      ${sdk}/bin/hipcc --offload-arch=gfx1030 --offload-arch=gfx1201 ${../../../templates/hip/main.hip} -o hello
      on() { ${withoutGpu} --gpu gfx1100 --gpu gfx1032 --gpu gfx1201 --dispatches dispatches "$@"; }
      after() { on ${
        lib.getExe (ofPytorchOrg [
          "gfx1032"
          "gfx1201"
        ])
      } -c "import os, sys, torch; os.execv(sys.argv[1], sys.argv[1:])" "$@"; }

      on env ROCR_VISIBLE_DEVICES=1 ./hello || true
      if grep take_roots dispatches; then exit 1; fi
      after ./hello
      grep '^1 .*take_roots' dispatches
      test "$(after ${sdk}/bin/rocminfo | sed -n 's/^  Name: *\(gfx[^ ]*\).*/\1/p' | xargs)" = 'gfx1030 gfx1201'
    '';

    pytorch-torchvision = ''
      PYTHONPATH=${torchvision}/${sitePackages} ${lib.getExe pytorch} -c '
      import torch, torchvision
      assert torchvision.__version__ == "0.21.0"
      boxes = torch.tensor([[0.0, 0, 9, 9], [0, 0, 9, 8], [20, 20, 30, 30]])
      assert torchvision.ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7]), 0.5).tolist() == [0, 2]'
    '';

    pytorch-with-packages = ''
      ${run withEinops} -c '
      import os, einops, torch, torchvision
      assert einops.rearrange(torch.ones(2, 3), "a b -> b a").shape == (3, 2)
      assert os.path.realpath(torch.__file__).startswith("${pytorch.wheels}/")'
    '';

    pytorch-failures = ''
      grep -F 'torch has no kernel pack for ${gpu}, which amd-torch-device-${gpu} should bring. Its packs: torch_gfx1150.kpack' \
        ${logOf (smallWith "amd-torch-device-${gpu}" "pack torch/.kpack/torch_gfx1150.kpack").wheels}
      grep -F '_rocm_sdk_libraries has no kernel pack for ${gpu}' ${logOf (smallWith "rocm-sdk-device-${gpu}" "").wheels}
      grep -F 'torch/.kpack/torch_${gpu}.kpack is not a kernel pack' \
        ${logOf (smallWith "amd-torch-device-${gpu}" "put torch/.kpack/torch_${gpu}.kpack html").wheels}
      grep -F 'torch does not import: libamdhip64.so.7: cannot open' ${logOf (smallWith "rocm-sdk-core" "").torch}
      grep -F 'torch has no code for gfx1100, only for: gfx90a gfx1030 gfx1201' ${
        logOf (ofPytorchOrg [ "gfx1100" ]).torch
      }
      grep -F 'torch multiplies wrongly' ${logOf (smallWith "torch" "put torch/__init__.py 'from numpy import ones_like as tensor'").torch}
      grep -F 'torchvision has no kernel pack' ${
        logOf
          (pytorchOf (
            small
            // {
              torchvision = wheel "torchvision" "";
              "amd-torchvision-device-${gpu}" = wheel "empty" "";
            }
          )).wheels
      }

      # With nothing broken it builds, and says why it has no torchvision.
      if ${run (pytorchOf small)} -c 'import torch, torchvision' 2>log; then exit 1; fi
      grep -F 'rocm-scope update pytorch --target ${gpu} --manifest rocm-release.json' log
    '';
  };
in
{
  inherit checks;
  package = pytorch;
  pythonShell = import ../pytorch/python-shell.nix pkgs gpu fromPypi amd;
}
