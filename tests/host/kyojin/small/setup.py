import os
import subprocess
import sysconfig

from exllamav3.exllamav3_ext.build_config import SOURCES
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithHipcc(build_ext):
    def build_extension(self, extension):
        """As torch's extensions are built: hipcc gets the kernels, and the host's compiler the rest."""
        home, (bindings, kernels) = os.environ["ROCM_HOME"], SOURCES
        folders = (os.environ["EXL3_ROCM_DEV_INCLUDE"], sysconfig.get_path("include"))
        flags = ["-std=c++20", "-fPIC", "-D__HIP_PLATFORM_AMD__", *(f"-I{folder}" for folder in folders)]
        for_gpu = [f"--offload-arch={os.environ['PYTORCH_ROCM_ARCH']}"]
        for_gpu += [f"-D{name}" for name in os.environ["EXL3_HIP_DEFINES"].split()]
        subprocess.run([f"{home}/bin/hipcc", *flags, *for_gpu, "-c", kernels, "-o", "kernels.o"], check=True)
        link = ["-shared", f"-L{home}/lib", "-lamdhip64", "-o", self.get_ext_fullpath(extension.name)]
        subprocess.run([os.environ["CXX"], *flags, bindings, "kernels.o", *link], check=True)


extensions = [] if "EXLLAMA_NOCOMPILE" in os.environ else [Extension("exllamav3_ext", SOURCES)]
setup(ext_modules=extensions, cmdclass={"build_ext": BuildWithHipcc})
