# The flake's hipBLASLt in shards, on a small library with its layout.
pkgs: olderRocm: tool:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs)
    checkWith
    ldd
    showing
    withProject
    ;

  # As the pin has it, and with the texts that the recipe edits.
  source = pkgs.runCommand "small-hipblaslt" { nativeBuildInputs = [ pkgs.zstd ]; } ''
    cp -r --no-preserve=mode ${../small-hipblaslt} $out
    cd $out
    find . -name '*.yaml' -exec zstd --quiet --rm {} +
    ${lib.concatMapStrings (edit: ''
      mkdir -p ${dirOf edit.file}
      echo ${lib.escapeShellArg edit.from} >>${edit.file}
    '') pkgs.rocmPackages_10.hipblaslt_base.edits}
  '';
  scopeFor =
    gpus:
    (withProject "rocblas" ../small-rocblas (
      withProject "hipblaslt" source (olderRocm.forGpuTargets gpus)
    )).overrideScope
      (
        final: prev: {
          hipblaslt = final.callPackage ../../../pkgs/rocm/hipblaslt { };
          hipblaslt_base = prev.hipblaslt_base.override {
            amdsmi = final.rocm-smi;
            lapack-reference = pkgs.lapack;
            python3 = pkgs.python3 // {
              withPackages = _: pkgs.python3.withPackages (python: [ python.msgpack ]);
              pkgs.nanobind.src = "unused";
            };
          };
        }
      );
  rocm = scopeFor [
    "gfx90a"
    "gfx1030"
    "gfx1151"
  ];
  inherit (rocm) hipblaslt rocblas;
  check =
    name:
    checkWith pkgs.stdenv name [
      pkgs.cmake
      rocm.rocm-toolchain.bintools.bintools
    ];
in
{
  hipblaslt-join = showing { hipblaslt = "shards and join built, on a small library of ours"; } (
    check "hipblaslt-join" ''
      ${tool} shards verify ${hipblaslt} --targets gfx90a,gfx1151 2>warnings
      test ! -s warnings
      test ! -e ${hipblaslt.host}/lib/hipblaslt -a ! -e ${hipblaslt}/bin
      test "$(cd ${hipblaslt.shards.gfx1151} && echo */*/*/*)" = lib/hipblaslt/library/gfx1151
      test "$(${hipblaslt.benchmark}/bin/hipblaslt-bench | xargs realpath)" = ${hipblaslt.benchmark.out}/lib/libhipblaslt.so
      test -d ${hipblaslt.benchmark.out}/lib/hipblaslt/library/gfx90a
    ''
  );

  # Its host build has seen only hipBLASLt's, which has no kernels.
  rocblas-loads-the-joined-hipblaslt = check "rocblas-loads-the-joined-hipblaslt" ''
    readelf --dynamic ${rocblas.host}/lib/librocblas.so | grep -F ${hipblaslt.host}/lib
    cmake -B build -S ${../programs/rocblas-user} -DCMAKE_PREFIX_PATH=${rocblas} -DCLIENT_SOURCE=${../small-rocblas/clients/client.cpp}
    cmake --build build
    ${ldd} build/user | grep -F ${hipblaslt}/lib/libhipblaslt.so
  '';

  hipblaslt-one-gpu = showing { hipblaslt_base = "built on a small library of ours"; } (
    check "hipblaslt-one-gpu" ''
      ${tool} shards verify ${(scopeFor [ "gfx1100" ]).hipblaslt} --targets gfx1100

      # It supports none of this scope's GPUs.
      llvm-objcopy --dump-section .hip_fatbin=bundle ${
        (scopeFor [ "gfx1030" ]).hipblaslt
      }/lib/libhipblaslt.so unused
      test "$(${rocm.rocm-toolchain}/bin/clang-offload-bundler --type=o --list --input=bundle | grep -o 'gfx.*')" = gfx1030
    ''
  );
}
