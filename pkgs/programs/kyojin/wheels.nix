# Kyojin's dependencies as their makers' wheels, but for those that torch brings. pin_wheels.py pins them.
{
  lib,
  stdenv,
  autoPatchelfHook,
  fetchPypi,
  python,
  pins,
}:
let
  fetch =
    pname: pin:
    fetchPypi (
      pin
      // {
        inherit pname;
        format = "wheel";
        dist = pin.python;
      }
    );
in
python.pkgs.toPythonModule (
  stdenv.mkDerivation {
    name = "kyojin-wheels";
    nativeBuildInputs = [
      autoPatchelfHook
      python
    ];
    buildInputs = [ (lib.getLib stdenv.cc.cc) ];
    dontUnpack = true;
    dontStrip = true;
    installPhase = ''
      site=$out/${python.sitePackages}
      python3 ${../pytorch/install_wheels.py} "$out" "$site" ${toString (lib.mapAttrsToList fetch pins)}
      # The scripts would not find their modules.
      rm -r "$out/bin"
      python3 -m compileall -q -j "$NIX_BUILD_CORES" --invalidation-mode unchecked-hash "$site"
    '';
  }
)
