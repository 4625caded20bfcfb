# `.#patched-sources`, for the packages of which Debian has a source.
pkgs: rocm:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith;
  releases = lib.importJSON ../older-sources.json;
  inherit
    (import ../../../nix/patched-sources.nix {
      inherit pkgs;
      scope = rocm // {
        sources = lib.intersectAttrs releases rocm.sources;
      };
    })
    packages
    ;
  # LLVM's source is cut down to the directories of these two.
  names = lib.remove "llvm" (lib.attrNames releases) ++ [
    "hipcc"
    "rocblas_base"
    "rocm-device-libs"
  ];
in
{
  patched-sources = checkWith pkgs.stdenvNoCC "patched-sources" [ ] ''
    ls ${toString (lib.attrVals names packages)}
  '';
}
