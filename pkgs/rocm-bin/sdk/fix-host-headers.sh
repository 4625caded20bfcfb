# shellcheck shell=bash
# fix-host-headers.sh DIR: lets GCC 16 compile a host file that includes one of the HIP headers below DIR.
# They define `__noinline__` as nothing, and libstdc++ has `[[__gnu__::__noinline__]]` in <format>.
find "$1" -type f -path '*/hip/amd_detail/host_defines.h' -exec sed --in-place '/^#define __noinline__[[:space:]]*$/d' {} +
