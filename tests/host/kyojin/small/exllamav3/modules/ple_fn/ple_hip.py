from exllamav3.util.jit import build


def compile_hsaco(arch="gfx1151"):
    return build(__file__, "ple_hip.hip", arch, "--no-offload-compress")
