# The flake's shard and join code on a small library with rocBLAS's layout, built with Debian's hipcc.
pkgs: olderRocm:
let
  inherit (pkgs) lib;
  targets = [
    "gfx90a"
    "gfx1100"
    "gfx1151"
  ];

  rocm = (olderRocm.forGpuTargets targets).overrideScope (
    _: prev:
    lib.genAttrs [
      "amdsmi"
      "hipblas-common"
      "hipblaslt"
      "openmp"
      "roctracer"
      "tensile"
    ] pkgs.hostLibrary
    // {
      sources = prev.sources // {
        rocblas = pkgs.runCommand "source" {
          passthru.pin = prev.sources.rocblas.pin // {
            root = null;
          };
        } "cp -r ${./small-rocblas} $out";
      };
      inherit (pkgs) stdenv;
      clr = pkgs.hostTool "hipcc" [ "hipcc" ] { inherit (prev.clr) passthru; };
      llvm.rocm-toolchain = pkgs.hostLibrary "toolchain";
      rocblas_base = prev.rocblas_base.overrideAttrs (old: {
        cmakeFlags = old.cmakeFlags ++ [ "-DCMAKE_CXX_COMPILER=hipcc" ];
        # The library has no reference BLAS, and nothing to compress.
        env = old.env // {
          LDFLAGS = "";
        };
      });
    }
  );
  inherit (rocm) rocblas;

  verify =
    package:
    "/usr/local/bin/rocm-scope shards verify ${package} --targets ${lib.concatStringsSep "," targets}";
  check =
    name: inputs: script:
    pkgs.runCommandCC "check-${name}" { nativeBuildInputs = inputs; } ''
      ${script}
      touch $out
    '';

  clashing = rocm.overrideScope (
    _: prev: {
      rocblas_base = prev.rocblas_base.overrideAttrs (old: {
        env = old.env // {
          CLASHING_FALLBACK = "1";
        };
      });
    }
  );
  commandOf = join: ''
    (
      export outputs=out out=$PWD/joined hostOutputs=${rocblas.host} shards="${toString (lib.attrValues join.tensileShards)}"
      source ${../../pkgs/rocm/rocblas/join.sh}
    ) 2>log'';
in
{
  rocblas-join = check "rocblas-join" [ pkgs.cmake ] ''
    ${verify rocblas}

    # The host build has no kernels, and a shard has nothing else.
    test -z "$(find ${rocblas.host}/lib/rocblas -type f)"
    test "$(cd ${rocblas.shards.gfx1151} && echo */*)" = lib/rocblas

    cmake -B build -S ${./programs/rocblas-user} -DCMAKE_PREFIX_PATH=${rocblas} -DCLIENT_SOURCE=${./small-rocblas/clients/client.cpp}
    cmake --build build
    for program in build/user ${rocblas.benchmark}/bin/rocblas-bench ${rocblas.test}/bin/rocblas-test; do
      test "$($program)" = ${rocblas}/lib/rocblas/library
    done
    test -f ${rocblas.test}/bin/problems.yaml
    grep -F ${rocblas}/include ${rocblas}/lib/cmake/rocblas/rocblas-config.cmake
  '';

  # The library of the first target with the Tensile folders of all: GEMM works everywhere, axpy does not.
  rocblas-first-target-only = check "rocblas-first-target-only" [ ] ''
    cp -r --no-preserve=mode ${rocblas.override { gpuTargets = lib.take 1 targets; }} merged
    for shard in ${toString (lib.attrValues rocblas.tensileShards)}; do
      cp -r --no-preserve=mode $shard/lib merged
    done
    if ${verify "merged"} >report; then exit 1; fi
    cat report
    grep -E '^gfx90a .* ok$' report
    for target in gfx1100 gfx1151; do
      test "$(grep -c "^$target: " report)" = 1
      grep "^$target: .* have no code for it" report
    done
  '';

  rocblas-clash = check "rocblas-clash" [ pkgs.patchelf pkgs.removeReferencesTo ] ''
    if ${commandOf (clashing.rocblas.override { gpuTargets = lib.take 2 targets; })}; then exit 1; fi
    grep 'TensileLibrary_Type_DD_fallback.dat differs' log
  '';

  # What the recipe relies on is in rocBLAS's real source.
  rocblas-source =
    let
      real = rocm.rocblas_base.override { mkRocmPackage = olderRocm.mkRocmPackage; };
      options = map (flag: lib.head (lib.match "-D([^=]*)=.*" flag)) real.cmakeFlags;
      # Read by cmake and its modules, or only in releases after this one.
      isElsewhere =
        option:
        lib.match "CMAKE_.*|CPACK_.*|BLA_.*|Boost_.*|ROCM_SYMLINK_LIBS|ROCBLAS_TENSILE_ARCH_SKIPLIST" option
        != null;
      words = lib.filter (option: !isElsewhere option) options ++ [
        "Tensile_CPU_THREADS"
        "TENSILE_LIBRARY_TARGET"
      ];
    in
    check "rocblas-source" [ ] ''
      cp -r --no-preserve=mode ${real.src}/${real.src.pin.root} source
      cd source
      ${real.postPatch}
      for word in ${toString words}; do
        grep -rqw --include=CMakeLists.txt --include='*.cmake' "$word" . || { echo "rocBLAS does not know $word"; exit 1; }
      done
      grep -F 'DIRECTORY ''${CMAKE_BINARY_DIR}/Tensile/library' library/src/CMakeLists.txt
    '';
}
