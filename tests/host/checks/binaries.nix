# The scope of AMD's binaries, on archives that stand in for AMD's.
pkgs: olderRocm: standIn: llama-cpp: tool:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith failsWith ldd;
  check = name: checkWith pkgs.stdenv name [ ];
  inherit (standIn) damaged tree;
  scope = standIn.sound.gfx1151;
  inherit (scope) sdk;
  small = import ../binaries/small-sdk.nix pkgs sdk;

  # Reads paths of libraries. Debian's loader would find in /usr/lib what the SDK lacks; only libc may come from there.
  allAreOurs = ''
    allAreOurs() {
      local file
      while read -r file; do
        case $file in
          /nix/store/*) test -e "$file" ;;
          *) test -e "${pkgs.glibc}/lib/''${file##*/}" ;;
        esac || { echo "$file is not ours" && return 1; }
      done
    }
  '';
  all = name: checks: check name "echo ${toString checks}";
in
{
  binaries-tree = check "binaries-tree" ''
    count=0
    for library in $(cd ${tree} && find lib .kpack -type f \( -name '*.so*' -o -name '*.kpack' \)); do
      cmp ${tree}/$library ${sdk}/sdk/$library
      count=$((count + 1))
    done
    test $count -gt 20
    # The magic number and the version of a library whose kernels are in packs.
    grep -qaP 'HIPK\x01\x00{3}' ${tree}/lib/librocsolver.so.0

    if ${tree}/bin/MIOpenDriver; then exit 1; fi
    cmp ${tree}/bin/MIOpenDriver ${sdk}/sdk/bin/.MIOpenDriver-wrapped
    test "$(env -i ${sdk}/bin/MIOpenDriver 'a b' c | paste -sd,)" = '${sdk}/bin/MIOpenDriver,a b,c'
  '';

  binaries-names =
    let
      # As ollama joins them.
      joined = pkgs.buildEnv {
        name = "joined";
        paths = with scope; [
          clr
          hipblas
          hipblas-common
          rocblas
          rocm-device-libs
          rocminfo
          rocrand
          rocsolver
        ];
      };
      # As PyTorch does.
      linked = pkgs.symlinkJoin {
        name = "linked";
        paths = with scope; [
          rocminfo
          clr
          hipblas
          rocm-comgr
          rocm-runtime
        ];
      };
    in
    check "binaries-names" ''
      ${allAreOurs}
      for root in ${scope.hipblas} ${joined} ${linked}; do
        ${ldd} ${pkgs.glibc}/lib/ld-linux-x86-64.so.2 $root/lib/libhipblas.so | awk '/=>/ { print $3 }' >loaded
        allAreOurs <loaded
        test -x $root/bin/hipcc -a -f $root/include/hipblas/hipblas.h
        test -f "$(dirname "$(realpath "$(grep librocsolver loaded)")")/../.kpack/solver_lib_gfx1151.kpack"
      done
      test -f "$(cat ${(small "gfx1151" "").clr.icd}/etc/OpenCL/vendors/amdocl64.icd)"
      test -f ${
        (small "gfx1151" "").amdsmi.override { python = pkgs.python3; }
      }/${pkgs.python3.sitePackages}/amdsmi/__init__.py
      test "$(ls ${scope.rocminfo}/bin | xargs)" = 'rocm_agent_enumerator rocminfo'
      env -i ${lib.getExe scope.hipcc} --version | grep 'HIP version: 7'
      env -i ${lib.getExe' scope.llvm.llvm "llvm-objdump"} --version | grep amdgcn
    '';

  # The scope's stdenv compiles kernels, and finds a recipe's inputs as any other does.
  binaries-stdenv = checkWith scope.stdenv "binaries-stdenv" [ pkgs.sqlite scope.llvm.openmp ] ''
    { echo '#include <sqlite3.h>' && cat ${../../../templates/hip/main.hip} && echo 'int version = sqlite3_libversion_number();'; } >main.hip
    $CXX -Werror --offload-arch=gfx1151 -c main.hip
    $CXX -Werror --hip-link main.o -lsqlite3 -o hello
    grep -q amdhsa--gfx1151 hello
    ${ldd} ./hello >loaded
    grep 'libsqlite3.*=> ${lib.getLib pkgs.sqlite}' loaded
    grep 'libamdhip64.*=> /nix/store' loaded
    $CXX -Werror -fopenmp=libomp ${../programs/host.cpp} -o sum
    test "$(./sum)" = 4950
  '';

  # A source recipe, with AMD's compiler and runtime as its inputs. The stand-in has no rocPRIM, and takes it from there.
  binaries-on-top =
    let
      withoutRocprim = removeAttrs (import ../../../pkgs/rocm-bin/components.nix) [
        "rocprim"
        "rocm-cmake"
      ];
      onTop =
        (import ../../../pkgs/rocm-bin/scope.nix {
          pkgs = pkgs // {
            rocmPackages_10 = olderRocm;
          };
          components = withoutRocprim;
          gpus = [ "gfx1151" ];
          inherit (standIn.withComgrConfig) source;
          sourceRelease = "10.1";
        }).rocprim;
    in
    check "binaries-on-top" ''
      test -f ${onTop}/include/rocprim/rocprim_version.hpp -a -f ${onTop}/lib/cmake/rocprim/rocprim-config.cmake
    '';

  binaries-faults = all "binaries-faults" [
    (failsWith "has no kernels for gfx1151: ${damaged.missing-pack.sdk}/sdk/.kpack/solver_lib_gfx1151.kpack is missing" damaged.missing-pack.hipblas)
    (failsWith "lib/librocrand.so does not load: the loader died" damaged.damaged-library.rocrand)
    (failsWith "lib/librocblas.so does not load: libroctx64.so.4" damaged.missing-dependency.rocblas)
    (failsWith "a kernel does not link with an empty environment" damaged.missing-runtime.sdk)
    (failsWith "archive has no include/rocsparse, lib/cmake/rocsparse, lib/librocsparse.so" scope.rocsparse)
    # A problem stops only those who need that library.
    damaged.missing-pack.rocblas
    damaged.damaged-library.hipblas
    damaged.missing-dependency.clr
  ];

  binaries-sdk-check = check "binaries-sdk-check" ''
    ${tool} sdk check --compile --root ${sdk} | tee log
    grep 'with kernel packs: 3, for gfx1151$' log
    finds() {
      if ${tool} sdk check --targets gfx1151 --root "$1" >log; then exit 1; fi
      grep "^FAILED *$2" log || { cat log && exit 1; }
    }
    finds ${damaged.missing-pack.sdk} 'librocsolver.*solver_lib_gfx1151.kpack'
    finds ${damaged.damaged-library.sdk} 'librocrand.*PT_PHDR'
    finds ${damaged.missing-dependency.sdk} 'librocblas.*it needs libroctx64.so.4'
  '';

  binaries-packs =
    let
      pack = ".kpack/solver_lib_gfx1151.kpack";
      withoutPack = small "gfx1151" "rm ${pack}";
    in
    all "binaries-packs" [
      (failsWith "${pack} is damaged" (small "gfx1151" "truncate -s -9 ${pack}").rocsolver)
      (failsWith "${pack} does not hold them" (small "gfx1151" "cp .kpack/rand_* ${pack}").rocsolver)
      (small "gfx1151" "mv ${pack} .kpack/solver_lib_gfx1151:xnack-.kpack").rocsolver
      (failsWith "${pack} is missing" withoutPack.rocsolver)
      (withoutPack.overrideScope (_: _: { checkLibraries = false; })).rocsolver
      # hipBLASLt supports the first and not the second.
      (failsWith "libhipblaslt.so has no kernels for gfx1100" (small "gfx1100" "").hipblaslt)
      (small "gfx1030" "").hipblaslt
    ];

  binaries-llama-cpp = check "binaries-llama-cpp" ''
    ${allAreOurs}
    env -i LD_DEBUG=libs LD_DEBUG_OUTPUT=$PWD/trace ${llama-cpp}/bin/.llama-cli-wrapped --list-devices 2>&1 | tee log
    # The backend has asked HIP for GPUs.
    grep 'failed to initialize ROCm: no ROCm-capable device is detected' log
    sed -n 's/.*calling init: //p' trace.* | sort -u | tee loaded
    # Debian's OpenSSL has no run path to its zlib and zstd. The tree's own have other names.
    patchelf --print-needed ${lib.getLib pkgs.openssl}/lib/libcrypto.so | sed 's|^|/|' >of-openssl
    grep -vFf of-openssl loaded | allAreOurs
    grep ${llama-cpp}/bin/libggml-hip.so loaded
    for name in amdhip64 hipblas hsa-runtime64 rocblas rocsolver; do
      test "$(grep "/lib$name\.so" loaded | xargs realpath | xargs dirname)" = ${sdk}/sdk/lib
    done

    objcopy --dump-section .hip_fatbin=kernels ${llama-cpp}/bin/libggml-hip.so /dev/null
    test "$(grep -ao 'amdhsa--gfx[0-9a-f]*' kernels | sort -u)" = amdhsa--gfx1151
    grep -q 'mul_mat_qIL9ggml_type2E.*\.kd' kernels
  '';
}
