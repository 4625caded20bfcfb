# torchvision or torchaudio, compiled against this torch from the source that nixpkgs pins.
# nixpkgs' torchvision has no kernels for ROCm. Neither build needs more than torch's own dependencies,
# so it is one derivation on a Python whose packages are not cached, too.
{
  lib,
  stdenv,
  pkgs,
  python,
  toPythonModule,
  torch,
  libjpeg,
  libpng,
  libwebp,
  # nixpkgs' package.
  original,
  withGpuKernels ? original.pname == "torchvision",
}:
let
  inherit (original) pname version;
  sdk = torch.rocmtoolkit_joined;
  imageLibraries = lib.optionals (pname == "torchvision") [
    libjpeg
    libpng
    libwebp
  ];
in
toPythonModule (
  stdenv.mkDerivation {
    name = "${python.libPrefix}-${pname}-${version}";
    inherit pname version;
    inherit (original) src;
    patches = original.patches or [ ];
    postPatch = original.postPatch or "";

    nativeBuildInputs = [
      python
      pkgs.ninja
      torch
    ]
    ++ imageLibraries;
    buildInputs = imageLibraries;
    propagatedBuildInputs = [ torch ];

    env = {
      BUILD_VERSION = version;
      TORCHVISION_INCLUDE = lib.makeIncludePath imageLibraries;
      TORCHVISION_LIBRARY = lib.makeLibraryPath imageLibraries;
      TORCHVISION_USE_NVJPEG = 0;
      TORCHVISION_USE_ROCJPEG = 0;
      # torchaudio's own kernels are for CUDA only. Its other operators are made of torch's.
      USE_CUDA = 0;
      USE_ROCM = 0;
    }
    // lib.optionalAttrs withGpuKernels {
      # Otherwise it compiles kernels only where it sees a GPU.
      FORCE_CUDA = 1;
      PYTORCH_ROCM_ARCH = torch.gpuTargetString;
      ROCM_HOME = sdk;
      ROCM_PATH = sdk;
    };

    buildPhase = ''
      runHook preBuild
      HOME=$TMPDIR MAX_JOBS=$NIX_BUILD_CORES \
        python3 -c 'import setuptools.build_meta; setuptools.build_meta.__legacy__.build_wheel("dist")'
      runHook postBuild
    '';
    installPhase = ''
      runHook preInstall
      python3 ${./install_wheels.py} "$out" "$out/${python.sitePackages}" dist/*.whl
      python3 -m compileall -q --invalidation-mode unchecked-hash "$out/${python.sitePackages}"
      runHook postInstall
    '';
    doInstallCheck = true;
    installCheckPhase = ''
      runHook preInstallCheck
      cd "$TMPDIR"
      export HOME=$TMPDIR PYTHONPATH=$out/${python.sitePackages}:$PYTHONPATH
      python3 ${./check_import.py} torch ${pname}
      ${lib.optionalString withGpuKernels ''
        python3 -c 'import torch, torchvision
        assert torch._C._dispatch_has_kernel_for_dispatch_key("torchvision::nms", "CUDA"), "torchvision has no GPU kernels"'
      ''}
      runHook postInstallCheck
    '';

    meta = { inherit (original.meta) description homepage license; };
  }
)
