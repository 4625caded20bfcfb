# The packages whose libraries torch's wheels expect of the system.
pkgs: with pkgs; [
  stdenv.cc.cc
  libdrm
  libjpeg
  libpng
  libwebp
  numactl
  zlib
  zstd
]
