# Kyojin on AMD's wheels of torch. The scope of AMD's binaries gives only compilers and headers.
{
  lib,
  callPackage,
  source,
  pytorch,
  # By version of Python, for those whose packages nixpkgs' cache does not have.
  wheels ? lib.importJSON ./wheels.json,
}:
let
  inherit (pytorch) torch;
  python3Packages = pytorch.pkgs;
  inherit (python3Packages) python;
  inherit (torch.rocmPackages) sdk;
in
callPackage ./. {
  inherit python3Packages source;
  jitSdk = sdk;
  runtime = {
    inherit torch;
    clr = sdk;
    rocmHome = sdk;
    modules =
      if wheels ? ${python.pythonVersion} then
        [
          python3Packages.ninja
          (callPackage ./wheels.nix {
            inherit python;
            pins = wheels.${python.pythonVersion};
          })
        ]
      else
        map (name: python3Packages.${name}) (import ./modules.nix);

    # The wheels have their own HIP runtime, which Triton and the extension find loaded.
    # A path into the SDK would load a second one.
    bitcode = null;
    defaults = { };
  };
}
