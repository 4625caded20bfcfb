import os
import subprocess
from pathlib import Path


def build(module_file, kernel, arch, *flags):
    hipcc = os.environ.get("EXL3_HIPCC") or f"{os.environ['EXL3_ROCM_SDK']}/bin/hipcc"
    source, output = Path(module_file).with_name(f"{kernel}.hip"), Path.home() / f"{kernel}.hsaco"
    command = [hipcc, "--genco", f"--offload-arch={arch}", *flags, "-o", output, source]
    subprocess.run(command, check=True, capture_output=True)
    return str(output)
