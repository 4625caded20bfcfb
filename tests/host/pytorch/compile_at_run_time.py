"""compile_at_run_time.py HIPRTC [MODULE]: imports the module, and compiles a kernel that includes what MIOpen's do."""

import ctypes
import importlib
import sys

SOURCE = b"""
#include <math.h>
#include <climits>
#include <cstdint>
#include <limits>
#include <type_traits>
#ifdef REFUSE
#error as asked
#endif
extern "C" __global__ void fill(float* values) { *values = std::numeric_limits<std::uint8_t>::max() * M_PI; }
"""

for module in sys.argv[2:]:
    importlib.import_module(module)
hiprtc = ctypes.CDLL(sys.argv[1])
program, size = ctypes.c_void_p(), ctypes.c_size_t()
assert hiprtc.hiprtcCreateProgram(ctypes.byref(program), SOURCE, b"fill.hip", 0, None, None) == 0
if hiprtc.hiprtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"--offload-arch=gfx1151")):
    hiprtc.hiprtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    hiprtc.hiprtcGetProgramLog(program, log)
    sys.exit(log.value.decode())
assert hiprtc.hiprtcGetCodeSize(program, ctypes.byref(size)) == 0 and size.value > 1000
