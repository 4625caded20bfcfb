# shellcheck shell=bash disable=SC2016,SC2154 # The loader expands $ORIGIN. Nix sets out, gpu and splitter.
# A part of AMD's archive for one GPU, with its paths, run paths, kernel packs and quirks, from Debian's ROCm.
usr=/debian-whole/usr
libraries=$usr/lib/x86_64-linux-gnu
llvm=$usr/lib/llvm-22
work=$PWD
mkdir -p "$out"/{.info,bin,include,lib/{cmake,llvm/{bin,lib/clang/22},{hipblaslt,rocblas}/library/"$gpu",opencl,rocm_sysdeps/lib},lib64,share/{hip,therock}}
cd "$out" || exit

# The compiler.
cp -L $llvm/bin/{clang-22,clang-linker-wrapper,clang-offload-bundler,lld,llvm-{ar,objcopy,objdump,offload-binary}} lib/llvm/bin
cp -L "$libraries"/lib{LLVM,clang-cpp}.so.22.1 lib/llvm/lib
cp -rL $llvm/lib/clang/22/include lib/llvm/lib/clang/22
install -D -t lib/llvm/lib/clang/22/lib/linux $llvm/lib/clang/22/lib/linux/{libclang_rt.builtins,clang_rt.crt{begin,end}}-x86_64.*
cp -rL $llvm/lib/clang/22/amdgcn lib/llvm
cp -L $usr/lib/llvm-24/lib/libomp.so.5 lib/llvm/lib/libomp.so
patchelf --set-soname libomp.so lib/llvm/lib/libomp.so
cp $usr/lib/llvm-24/lib/clang/24/include/omp.h lib/llvm/lib/clang/22/include
for name in {,amd}clang{,++}; do ln -s clang-22 "lib/llvm/bin/$name"; done
ln -s lld lib/llvm/bin/ld.lld
ln -s ../lib/llvm/bin/amdclang{,++} bin
ln -s lib/llvm{,/amdgcn} .
printf '%s\n%s\n%s' '$-Wl,--enable-new-dtags' "--rocm-path='<CFGDIR>/../../..'" -frtlib-add-rpath >lib/llvm/bin/rocm.cfg
for name in clang{,++,-22}; do printf @rocm.cfg >"lib/llvm/bin/$name.cfg"; done

# HIP and BLAS.
cp $usr/bin/{hipcc,hipconfig,rocminfo,rocm_agent_enumerator} bin
cp -r $usr/include/{amd_comgr,hip,hipblas,hipblas-common,hipblaslt,hsa,rocblas} include
rm include/hsa/hsa
cp -P "$libraries"/lib{amd_comgr,hipblas,hipblaslt,hiprtc,hiprtc-builtins,hsa-runtime64,rocblas,roctx64}.so* "$libraries"/libamdhip64.so{,.7*} lib
cp -L "$libraries/libamdocl64.so" lib/opencl
cp "$libraries"/rocblas/*/library/*{"$gpu"*,fallback.dat} "lib/rocblas/library/$gpu"
cp "$libraries"/hipblaslt/library/*{"$gpu"*,Mapping.dat} "lib/hipblaslt/library/$gpu"
# Debian's has its version in that path.
sed -i 's|/rocblas/5/library|/rocblas/./library|' "$(realpath lib/librocblas.so)"
# Debian has taken out this line, which breaks libstdc++ 16.
sed -i 's/^#define __forceinline__ inline$/#define __noinline__\n&/' include/hip/amd_detail/host_defines.h
grep -qx '#define __noinline__' include/hip/amd_detail/host_defines.h
cp $usr/share/hip/version lib/.hipInfo
echo "{\"dist_amdgpu_targets\": \"$gpu\"}" >share/therock/dist_info.json
echo '{"rocm_version": "10.1.0", "rocm_package_version": "10.1.0rc2"}' >share/therock/therock_manifest.json
touch lib64/.keep
cp $usr/share/hip/version share/hip
echo 10.1.0 >.info/version
for name in amd_comgr hip hip-lang hipblas hipblas-common hipblaslt hiprtc hsa-runtime64 rocblas; do
  cp -rL "$(find $usr/{lib,share} -maxdepth 3 -path "*/cmake/$name")" lib/cmake
done
# Debian's are one folder deeper.
find lib/cmake -name '*.cmake' -exec sed -i -E -e 's#/x86_64-linux-gnu##g' \
  -e 's#^( *get_filename_component\((_IMPORT_PREFIX|PACKAGE_PREFIX_DIR)) .*#\1 "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)#' {} +

# A library that AMD built, JAX's random numbers, stands where rocRAND would.
unzip -qj /debian-whole/sources/amd-built/*.whl '*/_prng.so' -d "$work"
cp "$work/_prng.so" lib/librocrand.so.1
ln -s librocrand.so.1 lib/librocrand.so

# Debian's rocSOLVER has 700 MB. This has one kernel, a function that launches it, and the names that hipBLAS asks for.
kernel='#include <hip/hip_runtime.h>
__global__ void halve(float* x) { *x /= 2; }
extern "C" void launch_halve(float* x) { halve<<<1, 1>>>(x); }'
compile() {
  lib/llvm/bin/clang++ -x hip --offload-arch="$gpu" -O1 -fPIC -c "$work/$1.hip" -o "$work/$1.o" \
    --gcc-install-dir="$(dirname "$(g++ -print-libgcc-file-name)")" -idirafter "$libcHeaders"
  NIX_DONT_SET_RPATH=1 g++ "$work/$1.o" lib/libamdhip64.so "${@:2}"
}
{
  echo "$kernel"
  nm -Du lib/libhipblas.so | sed -nE 's/.* (\w*rocsolver\w*)$/extern "C" void \1() { abort(); }/p'
} >"$work/solver.hip"
compile solver -shared -Wl,-soname,librocsolver.so.0 -o lib/librocsolver.so.0
ln -s librocsolver.so.0 lib/librocsolver.so
for name in rocrand rocsolver; do
  mkdir "include/$name" "lib/cmake/$name"
  touch "include/$name/$name.h" "lib/cmake/$name/$name-config.cmake"
done

# A program with a pack. The sandbox has a /lib64, so it names a loader that is as absent as that is on NixOS.
printf '%s\n' "$kernel" '#include <cstdio>' \
  'int main(int count, char** words) { for (int n = 0; n < count; n++) std::puts(words[n]); }' >"$work/program.hip"
compile program -pie -o bin/MIOpenDriver
patchelf --set-interpreter /lib64/absent.so bin/MIOpenDriver

# All else that these need is bundled under another name, and found from the file's own place.
prepare() {
  local file=$1 needed bundled up
  up=$(realpath --relative-to="$(dirname "$file")" .)
  case $file in
    lib/*/* | bin/*) patchelf --set-rpath "\$ORIGIN/$up/lib/llvm/lib:\$ORIGIN/$up/lib:\$ORIGIN/$up/lib/rocm_sysdeps/lib" "$file" ;;
    # Some of AMD's also name the folder in which they were built.
    *) patchelf --set-rpath '$ORIGIN:$ORIGIN/llvm/lib:$ORIGIN/rocm_sysdeps/lib:/__w/rockrel/build/lib' "$file" ;;
  esac
  for needed in $(patchelf --print-needed "$file"); do
    if [[ $needed =~ ^(ld-linux|lib(atomic|c|dl|gcc_s|m|pthread|rt|stdc\+\+)\.so) || -e lib/$needed || -e lib/llvm/lib/$needed ]]; then continue; fi
    bundled=librocm_sysdeps_${needed#lib}
    patchelf --replace-needed "$needed" "$bundled" "$file"
    if [[ -e lib/rocm_sysdeps/lib/$bundled ]]; then continue; fi
    cp -L "$libraries/$needed" "lib/rocm_sysdeps/lib/$bundled"
    patchelf --set-soname "$bundled" "lib/rocm_sysdeps/lib/$bundled"
    prepare "lib/rocm_sysdeps/lib/$bundled"
  done
}
# AMD's runtime takes it from the system.
patchelf --add-needed libatomic.so.1 "$(realpath lib/libhsa-runtime64.so)"
for file in bin/* lib/{,opencl/}*.so* lib/llvm/{bin/*,lib/*.so*}; do
  if [[ ! -L $file ]] && isELF "$file"; then prepare "$file"; fi
done

split() { python3 "$splitter" lib/llvm/bin/clang-offload-bundler "$out" "$1" "$2" "$gpu"; }
split lib/librocrand.so.1 rand_lib
split lib/librocsolver.so.0 solver_lib
split bin/MIOpenDriver miopen_run
