import math
import sys
from ctypes import byref, c_float, c_size_t, c_void_p, cast, pointer

from exllamav3.util.hip_lib import load_hip_runtime
from exllamav3.util.jit import build

TO_GPU, TO_HOST = 1, 2


def compile_hsaco(defs="", arch="gfx1151"):
    return build(__file__, "gr_mix.hip", arch)


def sine(angle):
    def call(name, *arguments):
        if status := getattr(load_hip_runtime(), name)(*arguments):
            sys.exit(f"{name}: status {status}")

    module, kernel, on_gpu, value, size = c_void_p(), c_void_p(), c_void_p(), c_float(angle), c_size_t(4)
    call("hipModuleLoad", byref(module), compile_hsaco().encode())
    call("hipModuleGetFunction", byref(kernel), module, b"gr_mix")
    call("hipMalloc", byref(on_gpu), size)
    call("hipMemcpy", on_gpu, byref(value), size, TO_GPU)
    call("hipModuleLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, pointer(cast(pointer(on_gpu), c_void_p)), None)
    call("hipMemcpy", byref(value), on_gpu, size, TO_HOST)
    return value.value


def launch():
    """Ends as a step of the self-test does."""
    is_right = math.isclose(sine(1), math.sin(1), rel_tol=1e-5)
    print("The values agree with the CPU's." if is_right else "The values are wrong.")
    sys.exit(0 if is_right else 3)
