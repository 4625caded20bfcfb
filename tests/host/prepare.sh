# shellcheck shell=bash
# Runs inside the Debian root: installs the tools, and downloads the sources, that are still missing.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

tools=(
  bubblewrap bzip2 cmake file g++ gawk git make ninja-build nix-bin patch patchelf perl pkgconf python3-msgpack
  python3-build python3-dev python3-setuptools python3-yaml python3-cppheaderparser unzip zip rocm-cmake xutils-dev xxd xz-utils zstd
  libclang-22-dev liblld-22-dev libomp-22-dev llvm-22-dev
  gfortran libfmt-dev libopenmpi-dev libsqlite3-dev libsuitesparse-dev libopenblas-dev
  libdrm-dev libelf-dev libgl-dev libnuma-dev libx11-dev libzstd-dev ocl-icd-opencl-dev zlib1g-dev
)
rocm=(hipcc libcomposable-kernel-dev librocblas5 libhiprand-dev librocblas-dev librocfft-dev librocsolver-dev librocsparse-dev)

if ! dpkg --status "${tools[@]}" "${rocm[@]}" &>/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends --target-release experimental "${rocm[@]}" >/dev/null
  apt-get install -y -qq --no-install-recommends "${tools[@]}" >/dev/null
fi
# nixpkgs' native stdenv expects this.
ln -sf bash /usr/bin/sh

mkdir -p /sources
cd /sources
if [[ ! -e libamdhip64-dev.deb ]]; then
  apt-get download -qq "libamdhip64-dev=$(apt-cache madison libamdhip64-dev | grep -m 1 -o '6\.4\.3-[^ ]*')"
  mv libamdhip64-dev_*.deb libamdhip64-dev.deb
fi
{
  grep -oP '"tarball": "\K[^"]+' /flake/tests/host/built.json
  # For the tests of `preflight`, which compare releases.
  printf '%s\n' rocm-hipamd_5.7.1.orig.tar.gz rocr-runtime_6.1.2.orig.tar.gz
} | while read -r tarball; do
  [[ -e $tarball ]] && continue
  package=${tarball%%_*} upstream=${tarball#*_}
  version=$(apt-cache showsrc "$package" | sed -n 's/^Version: //p' | grep -m 1 -F "${upstream%.orig*}-" || true)
  # Only the upstream tarball is needed, and apt keeps it even where another file fails.
  apt-get source -qq --download-only "$package=$version" &>/dev/null || true
  if [[ ! -e $tarball ]]; then
    echo "Debian does not have $tarball any more; move tests/host to the release that it has." >&2
    exit 1
  fi
done
