# The unpacked wheels as a Python package. It only links to them, so other dependencies cost no second copy.
{
  lib,
  runCommand,
  buildPythonPackage,
  python,
  cudaPackages,
  pins,
  rocmPackages,
  wheels,
  dependencies,
}:
let
  # The scope's one real tree. In a join of its parts, libraries would lose their run paths and their packs.
  rocmtoolkit_joined = rocmPackages.sdk;
in
buildPythonPackage {
  pname = "torch";
  version = pins.versionOf "torch";
  pyproject = false;
  inherit dependencies;

  dontUnpack = true;
  installPhase = ''
    runHook preInstall
    mkdir -p "$out/${python.sitePackages}"
    # Whole directories, so that each library stays beside its packs.
    find ${wheels}/${python.sitePackages} -mindepth 1 -maxdepth 1 ! -name __pycache__ \
      -exec ln -s -t "$out/${python.sitePackages}" {} +
    cp -r --no-preserve=ownership ${wheels}/bin "$out"
    chmod -R u+w "$out/bin"
    runHook postInstall
  '';

  installCheckPhase = ''
    runHook preInstallCheck
    HOME=$TMPDIR PYTHONPATH=$out/${python.sitePackages}:$PYTHONPATH \
      python3 -X faulthandler ${./check_import.py} torch triton ${toString pins.companions} \
      --compiled-for ${
        toString (lib.optionals (!pins.hasDeviceWheels) pins.targets)
      } --advice ${lib.escapeShellArg pins.advice}
    runHook postInstallCheck
  '';

  passthru = {
    inherit cudaPackages rocmPackages rocmtoolkit_joined;
    rocmSupport = true;
    cudaSupport = false;
    cudaCapabilities = [ ];
    gpuTargetString = lib.concatStringsSep ";" pins.targets;
    # Not an output, or building torch would fetch the scope.
    cxxdev = runCommand "torch-cxxdev" { } ''
      mkdir -p "$out/nix-support"
      echo ${rocmtoolkit_joined} >"$out/nix-support/propagated-build-inputs"
    '';
  };

  meta = {
    description = "Wheels of torch and Triton, with their ROCm";
    homepage = "https://pytorch.org";
    license = with lib.licenses; [
      asl20
      bsd3
      mit
      ncsa
    ];
    sourceProvenance = [ lib.sourceTypes.binaryNativeCode ];
    platforms = [ "x86_64-linux" ];
  };
}
