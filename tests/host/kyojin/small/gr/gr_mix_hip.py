from exllamav3.util.jit import build


def compile_hsaco(defs="", arch="gfx1151"):
    return build(__file__, "gr_mix.hip", arch)
