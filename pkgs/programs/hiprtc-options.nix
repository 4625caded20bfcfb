# For HIPRTC_COMPILE_OPTIONS_APPEND. AMD's hiprtc, through which MIOpen and torch compile kernels at run time,
# looks for the C and C++ headers in /usr. With a sysroot it takes ours, and never mixes them with the host's.
{
  lib,
  runCommandCC,
  gcc-unwrapped,
  glibc,
}:
let
  sysroot = runCommandCC "hiprtc-sysroot" { } ''
    mkdir -p "$out"/{compiler,usr}
    ln -s ${lib.getDev glibc}/include "$out/usr"
    # The C library's headers need a few of the compiler's. These serve where comgr does not find clang's.
    cp "$($CC -print-file-name=include)"/{float,limits,stdarg,stdbool,stddef}.h "$out/compiler"
  '';
in
"--sysroot=${sysroot} --gcc-toolchain=${gcc-unwrapped} -idirafter ${sysroot}/compiler"
