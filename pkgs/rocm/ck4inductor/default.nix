{
  buildPythonPackage,
  mkRocmPackage,
  setuptools,
  setuptools-scm,
  rocm-toolchain,
}:

mkRocmPackage buildPythonPackage {
  pname = "ck4inductor";
  pin = "composable_kernel";
  useCmake = false;
  pyproject = true;

  build-system = [
    setuptools
    setuptools-scm
  ];
  # torch compiles its kernels at run time.
  propagatedBuildInputs = [ rocm-toolchain ];
  pythonImportsCheck = [
    "ck4inductor"
    "ck4inductor.universal_gemm.gen_instances"
    "ck4inductor.universal_gemm.op"
  ];
  # The wheel is named rocm-composable-kernel, and its version is not the release's.
  dontCheckPythonMetadata = true;

  meta.description = "composable_kernel's templates for torch.compile";
}
