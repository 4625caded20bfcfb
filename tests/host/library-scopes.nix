# The scopes in which the libraries are built. Those whose kernels take hours are Debian's builds.
pkgs: olderRocm:
let
  fromDebian = import ./debian/for-older-clr.nix pkgs olderRocm;
in
{
  inherit fromDebian;
  # Debian's builds of that release have kernels for no later GPU.
  perGpu = olderRocm.gfx1100.overrideScope (_: _: fromDebian);
  # As the general scope, but that rocRAND would take half an hour for all of its GPUs.
  general = olderRocm.overrideScope (
    _: _:
    fromDebian
    // {
      allGpuTargets = import ./emulated-gpus.nix;
    }
  );
}
