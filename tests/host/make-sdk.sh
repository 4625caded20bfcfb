# shellcheck shell=bash
# make-sdk.sh FOLDER: Debian's real toolchain, laid out as AMD's tarball and as AMD's wheels.
# Its shared libraries stay in the system. The bitcode is only where AMD has it.
set -euo pipefail
mkdir -p "$1/_rocm_sdk_core"
cd "$1/_rocm_sdk_core"
usr=/debian-whole/usr
debian=$usr/lib/llvm-22

mkdir -p .kpack bin include lib/cmake lib/llvm/{bin,lib/clang/22}
cp $usr/bin/hip{cc,config} bin
cp -L $debian/bin/{clang,clang-offload-bundler,lld,llvm-objcopy} lib/llvm/bin
cp -rL $debian/lib/clang/22/{include,lib} lib/llvm/lib/clang/22
cp -rL $debian/lib/clang/22/amdgcn lib/llvm
cp -rL $usr/include/hip include
cp -L $usr/lib/x86_64-linux-gnu/lib{hsa-runtime64.so.1,amdhip64.so{,.7}} lib
# shellcheck disable=SC2016 # The loader expands it.
patchelf --set-rpath '$ORIGIN' lib/libamdhip64.so{,.7}
mkdir lib/cmake/hip-lang
cat >lib/cmake/hip-lang/hip-lang-config.cmake <<'CMAKE'
add_library(hip-lang::device SHARED IMPORTED)
set_target_properties(hip-lang::device PROPERTIES IMPORTED_LOCATION ${CMAKE_CURRENT_LIST_DIR}/../../libamdhip64.so)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
CMAKE
mkdir -p share/hip
printf '%s\n' HIP_VERSION_MAJOR=7 HIP_VERSION_MINOR=2 HIP_VERSION_PATCH=0 >share/hip/version
echo kernels >.kpack/blas_lib_gfx1151.kpack
ln -s clang lib/llvm/bin/clang++
ln -s clang lib/llvm/bin/amdclang++
ln -s lld lib/llvm/bin/ld.lld
tar -cf - . | gzip --fast >../therock-dist-linux-gfx1151-10.1.0.tar.gz

# A wheel holds no links, and the devel wheel holds a tar file of nothing else.
cd ..
mkdir _rocm_sdk_devel rocm_sdk_devel
ln -s ../_rocm_sdk_core/{.kpack,bin,include,lib,share} _rocm_sdk_devel
tar -cJf rocm_sdk_devel/_devel.tar.xz _rocm_sdk_devel
zip -qr1 rocm_sdk_core-10.1.0-py3-none-linux_x86_64.whl _rocm_sdk_core
zip -qr rocm_sdk_devel-10.1.0-py3-none-linux_x86_64.whl rocm_sdk_devel
# A wheel need not have the name that the linker looks for.
zip -qd rocm_sdk_core-10.1.0-py3-none-linux_x86_64.whl '*/libamdhip64.so' --out core-alone.whl
rm -r _rocm_sdk_* rocm_sdk_devel
