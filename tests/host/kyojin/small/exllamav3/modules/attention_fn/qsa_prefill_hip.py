from pathlib import Path

from exllamav3.util.jit import build


def compile_hsaco(defs="", arch="gfx1151"):
    if not (Path(__file__).parent / "qsa_proof/proved.ok").is_file():
        raise RuntimeError("no bounds proof")
    return build(__file__, "qsa_prefill.hip", arch, "--no-gpu-bundle-output")
