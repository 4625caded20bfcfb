# The flake's shard and join code on a small library with rocBLAS's layout.
pkgs: olderRocm: tool:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith showing withProject;
  targets = [
    "gfx90a"
    "gfx1100"
    "gfx1151"
  ];

  rocm = withProject "rocblas" ../small-rocblas (olderRocm.forGpuTargets targets);
  inherit (rocm) rocblas;

  verify = package: "${tool} shards verify ${package} --targets ${lib.concatStringsSep "," targets}";
  check = checkWith pkgs.stdenv;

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
      export linkedHosts= linkedJoins=
      source ${../../../nix/build-support/shards/join.sh}
    ) 2>log'';
in
{
  rocblas-join = showing { rocblas = "shards and join built, on a small library of ours"; } (
    check "rocblas-join" [ pkgs.cmake rocm.rocm-toolchain.bintools.bintools ] ''
      ${verify rocblas}

      # The host build has no kernels, and a shard has nothing else.
      test -z "$(find ${rocblas.host}/lib/rocblas -type f)"
      test "$(cd ${rocblas.shards.gfx1151} && echo */*)" = lib/rocblas

      cmake -B build -S ${../programs/rocblas-user} -DCMAKE_PREFIX_PATH=${rocblas} -DCLIENT_SOURCE=${../small-rocblas/clients/client.cpp}
      cmake --build build
      test "$(build/user)" = ${rocblas}/lib/rocblas/library
      grep -F ${rocblas}/include ${rocblas}/lib/cmake/rocblas/rocblas-config.cmake

      # The join could not replace the host build's path inside compressed GPU code.
      llvm-objcopy --dump-section .hip_fatbin=bundle ${rocblas.host}/lib/librocblas.so unused
      ${rocm.rocm-toolchain}/bin/clang-offload-bundler --type=o --unbundle --targets=hipv4-amdgcn-amd-amdhsa--gfx1151 --input=bundle --output=code
      grep -q axpy code
      if grep -qF ${rocblas.host} code; then exit 1; fi
    ''
  );

  rocblas-clients = check "rocblas-clients" [ ] ''
    ${verify rocblas.test.out}
    for program in ${rocblas.benchmark}/bin/rocblas-bench ${rocblas.test}/bin/rocblas-test; do
      test "$($program)" = ${rocblas.test.out}/lib/rocblas/library
    done
    test -f ${rocblas.test}/bin/problems.yaml
  '';

  # The library of the first target with the Tensile directories of all: GEMM works everywhere, axpy does not.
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
}
