# Wheels in one site-packages, where their run paths find each other. No binary is changed, since
# patchelf and strip damage those with kernel packs.
{
  lib,
  pkgs,
  stdenv,
  callPackage,
  runCommand,
  runtimeShell,
  python,
  openssl,
}:
{
  name,
  files,
  # Importing one of these first loads what the wheels expect of the system.
  entryPackages,
  # If torch is among the wheels: the `gpus` that it serves, and the `relatives` whose code some of them run.
  forTorch ? null,
  postInstall ? "",
}:
let
  # See nix_runtime.py.
  settings = lib.optionalAttrs (forTorch != null) {
    inherit (forTorch) relatives;
    own_gpus = (callPackage ../own-gpus { } forTorch.gpus).command;
    defaults = {
      CC = lib.getExe' stdenv.cc "cc";
      CXX = lib.getExe' stdenv.cc "c++";
    };
    # torch.compile hashes headers with it.
    path = [ "${lib.getBin openssl}/bin" ];
    hiprtc_options = callPackage ../hiprtc-options.nix { };
  };
in
runCommand name
  {
    nativeBuildInputs = [
      python
      stdenv.cc.bintools
    ];
    # Fetching gigabytes from a cache is no faster than unpacking them.
    preferLocalBuild = true;
  }
  ''
    site=$out/${python.sitePackages}
    mkdir -p "$site"
    python3 ${./install_wheels.py} "$out" "$site" ${toString files}
    python3 ${./adapt_to_nix.py} "$site" ${toString entryPackages} \
      --runtime ${./nix_runtime.py} --settings ${lib.escapeShellArg (builtins.toJSON settings)} \
      --libraries ${lib.makeLibraryPath (import ./system-libraries.nix pkgs)} \
      --loader ${stdenv.cc.bintools.dynamicLinker} --shell ${runtimeShell}
    ${postInstall}
    # As with pip, a file that this Python cannot parse is not an error: wheels have templates and tests.
    python3 -m compileall -qq -j "$NIX_BUILD_CORES" --invalidation-mode unchecked-hash "$site" || true
  ''
