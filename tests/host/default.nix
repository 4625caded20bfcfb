# The checks of scripts/host-builds. They instantiate anywhere, and build in the sandbox that run.py sets up.
{
  nixpkgs,
  # The rocm-scope program.
  tool,
  # What `rocm-scope generate` writes for small-ck/plan.
  smallCkPlan,
  # The root of an SDK with rocjitsu, for the checks that reach right values.
  emulator,
}:
let
  pkgs = import ./debian {
    inherit nixpkgs;
    overlays = [ (import ../../nix/overlay.nix) ];
  };
  rocm = import ./older-sources.nix pkgs;
  libraryScopes = import ./library-scopes.nix pkgs rocm;
  smallCk = import ./small-ck.nix pkgs rocm (pkgs.lib.importJSON smallCkPlan);
  sdk = import ./checks/sdk.nix pkgs;
  standIn = import ./binaries/stand-in.nix pkgs;
  gpuPrograms = import ./gpu-programs.nix pkgs standIn libraryScopes;
  programs = gpuPrograms.byGpu;
  kyojin = import ./kyojin pkgs rocm standIn.sound.gfx1151.sdk;
  systems = import ./systems.nix pkgs standIn kyojin programs.gfx1151;
  pytorch = import ./checks/pytorch.nix pkgs standIn.sound.gfx1151.sdk;
in
{
  inherit
    libraryScopes
    pkgs
    programs
    rocm
    smallCk
    standIn
    ;
  checks =
    import ./checks/sandbox.nix pkgs rocm
    // import ./checks/patched-sources.nix pkgs rocm
    // import ./checks/core-chain.nix pkgs rocm
    // import ./checks/rocblas.nix pkgs rocm
    // import ./checks/shards.nix pkgs rocm tool
    // import ./checks/hipblaslt.nix pkgs rocm tool
    // import ./checks/miopen.nix pkgs
    // import ./checks/parts.nix pkgs rocm smallCk tool
    // import ./checks/libraries.nix pkgs rocm libraryScopes
    // pytorch.checks
    // sdk.checks
    // import ./checks/binaries.nix pkgs rocm standIn programs.gfx1151.llama-cpp tool
    // import ./checks/kyojin.nix pkgs standIn.sound.gfx1151.sdk kyojin systems.serverCheck
    // import ./checks/first-commands.nix pkgs (
      programs.gfx1151
      // {
        kyojin = kyojin.older;
        pytorch = pytorch.package;
      }
    )
    // import ./checks/fake-gpu.nix pkgs libraryScopes.perGpu programs
    // import ./checks/several-gpus.nix pkgs gpuPrograms.forGpuTargets kyojin
    // import ./checks/related-gpus.nix pkgs libraryScopes
    // import ./checks/shell.nix pkgs programs.gfx1201
    // import ./kernels pkgs emulator (
      import ./kernels/source-scope.nix pkgs libraryScopes tool
      // import ./kernels/programs.nix pkgs programs kyojin
    );

  # What each script in scenarios/ builds, and what else it reads.
  scenarios = {
    beside-debians-rocm = {
      builds = [
        rocm.clr.out
        sdk.tarball
        (programs.gfx1201.shell.overrideAttrs { buildPhase = "export >$out"; })
      ];
      reads = [
        ./debian/enter.sh
        ../../templates/hip
      ];
    };
    broken-builds = {
      builds = [
        rocm.rocminfo
        rocm.roctracer
      ];
      reads = [
        ./scenarios/broken_builds.py
        tool
      ];
    };
    ck-memory-cap.builds = [ (smallCk { }) ];
    ck-two-builders.builds = [ (smallCk { }) ];
    images = {
      builds = [ (import ./images.nix pkgs gpuPrograms.forGpuTargets kyojin) ];
      reaches = "dispatched";
      shows."llama-cpp.image" = "gfx1151";
    };
    python-shell = {
      builds = pytorch.pythonShell ++ [ standIn.sound.gfx1151.sdk ];
      reads = [ ./pytorch ];
      shows.python-shell = "run with PyPI's torch, by uv and pip";
    };
    sdk-fetch = {
      builds = [ sdk.archives ];
      reads = [
        ./debian/enter.sh
        ../../templates/hip
        tool
      ];
    };
    systemd = {
      builds = [ systems.units ];
      reads = [ ./scenarios/systemd ];
      reaches = "dispatched";
      shows = pkgs.lib.genAttrs [ "services.kyojin" "services.llama-cpp" ] (_: "gfx1151");
    };
  };
}
