import os
import subprocess
from pathlib import Path


def gcc_flags():
    """As in Kyojin 1.8, an empty setting means the GCC on the PATH."""
    folder = os.environ.get("EXL3_GCC_INSTALL_DIR")
    if not folder:
        folder = Path(subprocess.check_output(["gcc", "-print-libgcc-file-name"], text=True).strip()).parent
    return [f"--gcc-install-dir={folder}"]


def build(module_file, kernel, arch, *flags):
    hipcc = os.environ.get("EXL3_HIPCC") or f"{os.environ['EXL3_ROCM_SDK']}/bin/hipcc"
    source, output = Path(module_file).with_name(kernel), Path.home() / f".cache/exllamav3/{kernel}.hsaco"
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [hipcc, "--genco", f"--offload-arch={arch}", *flags, *gcc_flags(), "-o", output, source]
    subprocess.run(command, check=True, capture_output=True)
    return str(output)
