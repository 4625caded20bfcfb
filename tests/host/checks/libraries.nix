# The libraries and tools beyond the core chain, for gfx1100 with the toolchain and clr that are built here.
# Those whose kernels take hours are only configured, and their dependents get Debian's builds.
pkgs: olderRocm: scopes:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith showing;
  configureOnly = [
    "rocalution"
    "rocfft"
    "rocsolver"
    "rocsparse"
  ];

  inherit (scopes) fromDebian;
  rocm = scopes.perGpu;
  recipeOf = name: (olderRocm.gfx1100.overrideScope (_: _: removeAttrs fromDebian [ name ])).${name};

  configured =
    name:
    showing { ${name} = "configured from ${(recipeOf name).version}"; } (
      (recipeOf name).overrideAttrs {
        buildPhase = "grep -rq -- --offload-arch=gfx1100 .";
        installPhase = "touch $out";
        dontFixup = true;
      }
    );
  uses =
    name: script:
    showing { ${name} = "built from ${rocm.${name}.version}"; } (
      checkWith rocm.stdenv name [ rocm.clr ] "package=${rocm.${name}}\n${script}"
    );
  exports =
    library: symbol:
    "llvm-nm --dynamic --defined-only $package/lib/lib${library}.so | grep -w ${symbol}";
  includes = header: ''
    echo '#include <${header}>' >user.hip
    hipcc -std=c++17 --offload-arch=gfx1100 -I$package/include -I${rocm.rocprim}/include -H -c user.hip 2>headers || { tail headers; exit 1; }
    grep -qF "$package/include/${header}" headers
  '';
in
lib.genAttrs configureOnly configured
// lib.mapAttrs uses {
  hipcub = includes "hipcub/block/block_scan.hpp";
  hipfft = exports "hipfft" "hipfftPlan1d";
  hipsolver = exports "hipsolver" "hipsolverCreate";
  hipsparse = exports "hipsparse" "hipsparseCreate";
  rocdbgapi = "llvm-nm --dynamic $package/lib/librocm-dbgapi.so | grep amd_dbgapi_initialize";
  rocm-smi = "$package/bin/rocm-smi --help | grep -i usage; ${exports "rocm_smi64" "rsmi_init"}";
  rocprim = includes "rocprim/rocprim.hpp";
  rocrand = "${exports "rocrand" "rocrand_create_generator"}; grep -c CCOB $package/lib/librocrand.so";
  rocthrust = includes "thrust/version.h";
}
