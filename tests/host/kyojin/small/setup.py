import os
import subprocess
import sysconfig

from exllamav3.exllamav3_ext.build_config import SOURCES
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithHipcc(build_ext):
    def build_extension(self, extension):
        flags = [f"-D{name}" for name in os.environ["EXL3_HIP_DEFINES"].split()]
        flags += [f"-I{folder}" for folder in (os.environ["EXL3_ROCM_DEV_INCLUDE"], sysconfig.get_path("include"))]
        flags += [f"--offload-arch={os.environ['PYTORCH_ROCM_ARCH']}", "-shared", "-fPIC"]
        output = self.get_ext_fullpath(extension.name)
        subprocess.run([f"{os.environ['ROCM_HOME']}/bin/hipcc", *flags, *SOURCES, "-o", output], check=True)


extensions = [] if "EXLLAMA_NOCOMPILE" in os.environ else [Extension("exllamav3_ext", SOURCES)]
setup(ext_modules=extensions, cmdclass={"build_ext": BuildWithHipcc})
