# What scenarios/images.sh unpacks, and what it needs to run those on a fake GPU.
pkgs: forGpuTargets: kyojin:
let
  inherit (pkgs) lib;
  programs = forGpuTargets [ "gfx1151" ];
  imageOn = rocmPackages: pkgs.callPackage ../../pkgs/programs/image { inherit rocmPackages; };
  twoFamilies = forGpuTargets [
    "gfx1151"
    "gfx1201"
  ];
  withoutGpu = lib.getExe (pkgs.callPackage ../../pkgs/programs/fake-gpu { });
in
pkgs.linkFarm "images" {
  "llama-cpp.tar.gz" = programs.llama-cpp.image;
  "ollama.tar.gz" = programs.ollama.image;
  "kyojin.tar.gz" = imageOn programs.rocmPackages kyojin.onBinaries {
    command = [ "kyojin-python" ];
    port = 8000;
    compiles = true;
  };
  "one-of-two.tar.gz" =
    imageOn (lib.recursiveUpdate twoFamilies.rocmPackages { clr.localGpuTargets = [ "gfx1201" ]; })
      twoFamilies.selftest
      {
        command = [ twoFamilies.selftest.meta.mainProgram ];
        port = 1;
      };
  inherit (programs.rocmPackages) sdk;
  "model.gguf" = programs.llama-cpp.selftest.models.f16;
  gpus = pkgs.runCommand "fake-gpus" { } ''
    ${withoutGpu} --gpu gfx1036 --gpu gfx1151 sh -c 'cp -r $FAKE_GPU $out && cp $LD_PRELOAD $out/driver.so'
  '';
}
