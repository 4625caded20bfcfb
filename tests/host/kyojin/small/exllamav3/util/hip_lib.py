import ctypes

import torch  # noqa: F401


def load_hip_runtime():
    """As in Kyojin, the copy that torch and the extension have loaded."""
    with open("/proc/self/maps") as mappings:
        return ctypes.CDLL(next(line.split()[-1] for line in mappings if "/libamdhip64.so" in line))
