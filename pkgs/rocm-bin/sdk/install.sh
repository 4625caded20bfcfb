# shellcheck shell=bash disable=SC2154 # Nix sets out, archives and what is under `env`, and stdenv shell.

# Unpacked in place, so that no copy can lose the hidden .kpack, which holds the libraries' kernels.
tree=$out/sdk
mkdir -p "$tree" "$out/bin" "$out/nix-support"
for archive in $archives; do
  case $archive in
    *.whl) unzip -qo "$archive" -d "$tree" ;;
    *) tar -xf "$archive" -C "$tree" ;;
  esac
done
for archive in "$tree"/rocm_sdk_devel/_devel.tar*; do
  tar -xf "$archive" -C "$tree"
  rm "$archive"
done
chmod -R u+w "$tree"
bash "$fixHostHeaders" "$tree"

for root in "$tree"/{_rocm_sdk_devel,_rocm_sdk_core,.,*} ""; do
  if [[ -z $root ]]; then
    echo "The archive has no bin/hipcc, so it is not an SDK." >&2
    exit 1
  fi
  if [[ -e $root/bin/hipcc ]]; then break; fi
done
root=${root%/.}
llvm=$root/lib/llvm
bitcode=$llvm/amdgcn/bitcode
loader=$libc/lib/ld-linux-x86-64.so.2

# patchelf corrupts files whose device code was split into kernel packs, so no library is patched.
# Each searches its own directory, and finds links to the system's libraries there.
for directory in "$tree"/{,*/}lib{,/host-math/lib,/llvm/lib,/rocm_sysdeps/lib}; do
  [[ -d $directory ]] || continue
  for source in ${systemLibraryPath//:/ }; do
    for library in "$source"/lib{stdc++,gcc_s,gomp,atomic,quadmath,tinfo,xml2,z,zstd}.so.*; do
      if [[ ! -e $directory/${library##*/} ]]; then ln -sf "$library" "$directory"; fi
    done
  done
done

# The loader can start a program that asks for another loader. It stays in its directory, from which it finds its packs.
startThroughLoader() {
  local real=${1%/*}/.${1##*/}-wrapped
  mv "$1" "$real"
  cat >"$1" <<EOF
#!$shell
exec $loader --argv0 "\$0" --library-path "\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}$systemLibraryPath" "$real" "\$@"
EOF
  chmod +x "$1"
}
mapfile -d '' executables < <(find "$tree" -type f -perm -u+x ! -name '*.so' ! -name '*.so.*' -print0)
for program in "${executables[@]}"; do
  if ! isELF "$program" || ! patchelf --print-interpreter "$program" &>/dev/null; then continue; fi
  if [[ $(readelf --wide --sections "$program") == *.rocm_kpack_ref* ]]; then
    startThroughLoader "$program"
  else
    patchelf --set-interpreter "$loader" "$program"
    patchelf --add-rpath "$systemLibraryPath" "$program"
  fi
done
patchShebangs --host "$tree"/{,*/}{bin,libexec}

# clang reads these beside its real program, however it is started. `$` marks a flag for links only.
programs=$(dirname "$(realpath "$llvm/bin/clang++")")
gccInstall=("$gcc"/lib/gcc/*/*/crtbegin.o)
# nixpkgs' wrapper around AMD's linker, so that a program gets the run path of each library that it takes from the store.
linker=$programs/ld.lld-with-run-paths
sed -E "s#[^[:space:]\"']+/bin/ld([[:space:]\"']|\$)#$llvm/bin/ld.lld\1#" "$bintools/bin/ld" >"$linker"
grep -qF "$llvm/bin/ld.lld" "$linker" || { echo "rocm-sdk: $bintools/bin/ld does not say which linker it starts." >&2 && exit 1; }
chmod +x "$linker"
cat >"$programs/nix.cfg" <<EOF
# Hides /usr, whose headers would come before the SDK's on a system that is not NixOS.
--sysroot=/var/empty
--rocm-path=$root
--rocm-device-lib-path=$bitcode
--gcc-install-dir=${gccInstall[0]%/*}
-idirafter $libcDev/include
-B$libc/lib
-L$libc/lib
-L$gccLib/lib
-fuse-ld=lld
--ld-path=$linker
\$-Wl,--dynamic-linker=$loader
\$-Wl,-rpath,$root/lib:$gccLib/lib:$libc/lib
EOF
triple=$("$llvm/bin/clang++" -print-target-triple)
# A file for one driver takes the place of the triple's.
for settings in "$programs/$triple.cfg" "$programs/$triple"-*.cfg; do
  printf '\n@nix.cfg\n' >>"$settings"
done

# The output is laid out like the SDK's root, with a bin directory of its own.
find "$root" -mindepth 1 -maxdepth 1 ! -name bin -exec ln -s -t "$out" {} +
[[ -e $out/amdgcn ]] || ln -s "$llvm/amdgcn" "$out"
[[ -e $out/llvm ]] || ln -s "$llvm" "$out"
ln -s "$root"/bin/* "$out/bin"

variables=(ROCM_PATH="$root" HIP_PATH="$root" HIP_PLATFORM=amd HIP_CLANG_PATH="$llvm/bin" HIP_DEVICE_LIB_PATH="$bitcode")
settings=(--unset DEVICE_LIB_PATH)
for variable in "${variables[@]}"; do
  settings+=(--set "${variable%%=*}" "${variable#*=}")
done
for program in "$root"/bin/{hipcc,hipconfig} "$llvm"/bin/amdclang{,++}; do
  [[ -e $program ]] || continue
  rm -f "$out/bin/${program##*/}"
  makeWrapper "$program" "$out/bin/${program##*/}" "${settings[@]}"
done
printf 'export %s\n' "${variables[@]}" "HIPCXX=$llvm/bin/clang++" >"$out/nix-support/setup-hook"

# No GPU is needed to find out whether it works.
printf '%s\n' '#include <hip/hip_runtime.h>' '__global__ void sine(float* x) { *x = sinf(*x); }' 'int main() {}' >kernel.hip
read -ra gpus <<<"$checkedGpus"
withEmptyEnvironment() {
  env -i "${@:2}" && return
  echo "rocm-sdk: $1 with an empty environment: ${*:2}" >&2
  exit 1
}
for compiler in "$out"/bin/{hipcc,amdclang++}; do
  withEmptyEnvironment "a kernel does not compile" "$compiler" "${gpus[@]/#/--offload-arch=}" -c kernel.hip -o kernel.o
  if [[ $root == */_rocm_sdk_core && ! -e $root/lib/libamdhip64.so ]]; then
    echo "Nothing was linked: that takes the devel wheel."
    continue
  fi
  withEmptyEnvironment "a kernel does not link" "$compiler" "--offload-arch=${gpus[0]}" kernel.hip -o kernel
  withEmptyEnvironment "a HIP program does not start" ./kernel
done
