# What the manual of bc06aaa shows of the flake at `root`. Gives the claims that do not hold, or throws.
{
  lib,
  plain,
  smallNixos,
  flake,
  root,
}:
let
  system = "x86_64-linux";
  words = text: lib.filter (word: lib.isString word && word != "") (builtins.split "[ \n]+" text);
  has =
    set: paths: lib.genAttrs (words paths) (path: lib.hasAttrByPath (lib.splitString "." path) set);
  instantiates = package: lib.isString package.drvPath;
  changes = package: arguments: (package.override arguments).drvPath != package.drvPath;

  ours = flake.legacyPackages.${system};
  packages = flake.packages.${system};
  rocm = ours.rocmPackages_10;
  inherit (rocm) gfx1151;
  binaries = ours.rocmPackages_10-bin.gfx1201;
  inherit (ours.gfx1151) pytorch;
  under = overlays: plain.appendOverlays overlays;
  patched = old: { patches = old.patches or [ ] ++ [ ./manual.nix ]; };

  claims = {
    outputs = has flake ''
      overlays.default overlays.rocm10 overlays.rocm10-gfx1151 overlays.rocm10-gfx11 overlays.rocm10-bin-gfx1201
      nixosModules.default templates.hip formatter.${system} devShells.${system}.default devShells.${system}.sdk
      checks.${system}.rocm-scope checks.${system}.rocblas checks.${system}.generated-files checks.${system}.kyojin-kernels
      hydraJobs.clr hydraJobs.gfx1151.rocblas hydraJobs.rocblas-shards.gfx1151 hydraJobs.composable_kernel-parts
      hydraJobs.kyojin hydraJobs.llama-cpp-gfx1151
    '';
    apps = has flake.apps.${system} ''
      default rocm-scope doctor kyojin-check kyojin-doctor kyojin-serve kyojin-serve-glm kyojin-serve-mimo kyojin-serve-qwen
    '';
    packages = has packages ''
      default rocm-scope doctor kyojin.engine kyojin-sdk-jit rocm-sdk.gpuTargets llama-cpp-gfx1151 composable_kernel.records
      patched-sources.packages.miopen patched-sources.packages.llvm.lld
    '';
    programs = has ours ''
      gfx1201.llama-cpp gfx1201.ollama gfx906.llama-cpp-from-source gfx1151.kyojin gfx1031.pytorch
      rocmPackages_10_1-bin.gfx1201 rocmPackages_10_2-bin.gfx1201.sdk rocmPackages_10-bin.gfx120X-all
    '';
    # The rows of its status table, and what its pages say of them.
    sourceScope = has rocm ''
      amdsmi aotriton aqlprofile ck4inductor clr composable_kernel composable_kernel_base half hip-common hipblas
      hipblas-common hipblaslt hipcc hipcub hipfft hipfile hipfort hipify hiprand hiprt hipsolver hipsparse
      hipsparselt llvm migraphx miopen mivisionx mivisionx-cpu mscclpp openmpi rccl rdc rocalution rocblas
      rocblas_base rocdbgapi rocfft rocgdb rocm-cmake rocm-comgr rocm-core rocm-device-libs rocm-docs-core
      rocm-runtime rocm-smi rocminfo rocmlir-triton rocprim rocprof-compute-viewer rocprof-trace-decoder rocprofiler
      rocprofiler-register rocprofiler-sdk rocr-debug-agent rocrand rocshmem rocsolver rocsparse rocthrust roctracer
      rocwmma rpp rpp-cpu tensile
      gfx9 gfx10 gfx11 gfx12 gfx1035 gpuScopeNames sources.clr mkRocmPackage mkGpuPackage.override llvm.overrideScope
      rocblas.host rocblas.shards.gfx1151 rocblas.assembly rocblas.test rocblas.benchmark
      composable_kernel.parts.part-01 composable_kernel.base composable_kernel.composable_kernel_src
      composable_kernel.supportsTargetArches clr.gpuTargets clr.gpuArchSuffix clr.selectGpuTargets clr.hipClangPath
      gfx1151.clr.localGpuTargets half.edits half.scripts half.updateScript
    '';
    binaries = has binaries ''
      sdk.version rocblas.version hipblaslt.supportsTargetArches rocminfo hipcc hipify rocgdb rocm-smi stdenv clang
      clr.localGpuTargets clr.gpuTargets clr.hipClangPath clr.icd composable_kernel.anyMfmaTarget composable_kernel.src
      llvm.llvm llvm.lld llvm.clang llvm.clang-unwrapped llvm.openmp llvm.bintools
    '';
    torch = has pytorch.pkgs ''
      torch-bin torchvision torchvision-bin triton triton-bin torchWithRocm torch.rocmPackages torch.rocmtoolkit_joined
      torch.cxxdev torch.gpuTargetString torch.rocmSupport torch.cudaSupport torch.cudaCapabilities torch.stdenv
      torch.cudaPackages
    '';
    options = has (smallNixos [ flake.nixosModules.default ]).options ''
      hardware.rocm.enable hardware.rocm.gpus hardware.rocm.from hardware.rocm.gpuMemoryGiB hardware.rocm.opencl.enable
      hardware.rocm.optRocm.enable hardware.rocm.replaceRocmPackages hardware.rocm.packages services.kyojin.enable
      services.kyojin.model services.kyojin.server services.kyojin.address services.kyojin.port
      services.kyojin.openFirewall services.kyojin.extraArgs services.kyojin.environment services.kyojin.package
    '';
    withoutFlakes = has (under [ (import (root + "/nix/overlay.nix")) ]) ''
      rocmPackages_10.clr rocmPackages_10-bin.gfx1201 rocmPackages_10_2-bin kyojin rocm-sdk rocm-scope
    '';
    files =
      lib.genAttrs
        (words "pkgs/gpus.json pkgs/kyojin/pin_wheels.py pkgs/rocm/releases pkgs/rocm-bin/components.nix")
        (file: lib.pathExists (root + "/${file}"));

    overrides = {
      rocblas = changes gfx1151.rocblas { withHipBlasLt = false; };
      rocblas-tests = instantiates (gfx1151.rocblas.override { buildTests = false; });
      rocblas-join = instantiates (rocm.rocblas.assembly.overrideAttrs { postInstall = "true"; });
      workers = lib.all (name: changes rocm.gfx942.${name} { workerMemoryMiB = 1234; }) (
        words "rocblas hipblaslt hipsparselt"
      );
      composable_kernel = lib.all (changes gfx1151.composable_kernel) [
        { miOpenReqLibsOnly = false; }
        { withDeprecatedKernels = true; }
        { gpuTargets = [ "gfx942" ]; }
        { memoryMiB = 30000; }
      ];
      composable_kernel-patch = instantiates (gfx1151.composable_kernel.overrideAttrs patched);
      kyojin =
        (packages.kyojin.override { jitSdk = packages.rocm-sdk; }).drvPath
        == packages.kyojin-sdk-jit.drvPath;
      amdsmi = changes binaries.amdsmi { python = plain.python3; };
      checkLibraries =
        (binaries.overrideScope (_: _: { checkLibraries = false; })).rocblas.drvPath
        != binaries.rocblas.drvPath;
      pytorch-manifest = instantiates (
        pytorch.override { manifest = root + "/pkgs/rocm/releases/10.1.json"; }
      );
      pytorch-projects = changes pytorch { extraProjects = [ "rocm-sdk-device-gfx1100" ]; };
      pytorch-packages = lib.isDerivation (pytorch.withPackages (python: [ python.timm ]));
    };
    examples = {
      forGpuTargets =
        (rocm.forGpuTargets [
          "gfx120X-all"
          "gfx1151:xnack-"
        ]).clr.localGpuTargets == [
          "gfx1151"
          "gfx1200"
          "gfx1201"
        ];
      overrideScope =
        lib.elem ./manual.nix
          (rocm.overrideScope (_: prev: { rocblas = prev.rocblas.overrideAttrs patched; }))
          .gfx1151.rocblas.patches;
      anotherRelease =
        (under [
          flake.overlays.rocm10-bin-gfx1201
          (final: _: { rocmPackages_10-bin = final.rocmPackages_10_2-bin; })
        ]).rocmPackages.clr.version == "10.2.0";
      patchedSources =
        instantiates
          (import (root + "/nix/patched-sources.nix") {
            pkgs = plain;
            scope = gfx1151;
          }).packages.half;
      recipe = instantiates (
        rocm.mkRocmPackage rocm.stdenv.mkDerivation {
          pname = "half";
          nativeBuildInputs = [ rocm.rocm-cmake ];
        }
      );
    };
  };
in
lib.concatLists (
  lib.mapAttrsToList (
    group: held:
    map (name: "${group}: ${name}") (lib.attrNames (lib.filterAttrs (_: holds: !holds) held))
  ) claims
)
