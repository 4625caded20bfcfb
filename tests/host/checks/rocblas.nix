# The recipe on rocBLAS's real source. A whole build takes hours, so it compiles a sample of the objects.
# Tensile's source cannot be had, and a small one of ours stands in.
pkgs: olderRocm:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith failsWith showing;
  one = olderRocm.gfx1151.rocblas;
  two = olderRocm.gfx12.rocblas;
  withClients = olderRocm.gfx1151.rocblas_base;

  # Objects by the directory whose Makefile has them. One file of each directory's kinds of source.
  library."library/src" = [
    "blas1/rocblas_scal_kernels"
    "handle"
  ];
  clients = {
    "clients" = [ "__/library/include/rocblas_module" ];
    "clients/benchmarks" = [ "client" ];
    "clients/common" = [ "client_utility" ];
    "clients/gtest" = [ "rocblas_gtest_main" ];
    "clients/samples" = [ "example_c_dgeam" ];
  };
  compiling =
    objects: package:
    package.overrideAttrs {
      outputs = [ "out" ];
      buildPhase = ''
        make rocblas_proto_templates
        ${lib.concatLines (
          lib.mapAttrsToList (
            directory: names:
            "make -j $NIX_BUILD_CORES -C ${directory} ${toString (map (name: "${name}.o") names)}"
          ) objects
        )}
        for gpu in ${toString package.gpuTargets}; do
          llvm-objcopy --dump-section .hip_fatbin=bundle "$(find . -name rocblas_scal_kernels.cpp.o)" unused
          clang-offload-bundler --type=o --list --input=bundle | grep -- "--$gpu$"
        done
      '';
      installPhase = "touch $out";
      dontFixup = true;
    };
  sample = how: "${how}, and a sample of the objects compiled, from ${one.version}";

  without =
    input: package:
    package.overrideAttrs (old: {
      buildInputs = lib.remove input old.buildInputs;
      nativeBuildInputs = lib.remove input old.nativeBuildInputs;
    });
in
{
  rocblas-one-gpu = showing { rocblas = sample "configured for one GPU"; } (
    compiling library one.base
  );
  rocblas-host = showing { rocblas = "the same as the host build"; } (compiling library two.host);
  rocblas-with-clients = showing { rocblas_base = sample "configured with its clients"; } (
    compiling (library // clients) withClients
  );

  # rocBLAS's own cmake files make the target, and the directory, that a shard relies on.
  rocblas-shard = checkWith pkgs.stdenv "rocblas-shard" [ ] ''
    test -f ${two.shards.gfx1201}/lib/rocblas/library/gfx1201/TensileLibrary_lazy_gfx1201.dat
  '';

  # The sandbox shows what a recipe lacks.
  lacking-fortran = failsWith "cannot find -lzstd" (
    compiling { } (without pkgs.gfortran withClients)
  );
  lacking-a-library = failsWith "Could NOT find GTest" (
    compiling { } (without pkgs.gtest withClients)
  );
  lacking-a-tool = failsWith "Could NOT find Git" (compiling { } (without pkgs.gitMinimal one.base));

  # cmake only warns of an option that the project does not know.
  rocblas-options =
    let
      options = map (flag: lib.head (lib.match "-D([^=]*)=.*" flag)) withClients.cmakeFlags;
      # Read by cmake and its modules, or only in releases after this one.
      isElsewhere =
        option:
        lib.match "CMAKE_.*|CPACK_.*|BLA_.*|Boost_.*|HIP_ROOT_DIR|ROCM_SYMLINK_LIBS|ROCBLAS_TENSILE_ARCH_SKIPLIST" option
        != null;
    in
    checkWith pkgs.stdenv "rocblas-options" [ ] ''
      for option in ${toString (lib.filter (option: !isElsewhere option) options)}; do
        grep -rqw --include=CMakeLists.txt --include='*.cmake' "$option" ${withClients.src} ||
          { echo "rocBLAS does not know $option"; exit 1; }
      done
    '';
}
