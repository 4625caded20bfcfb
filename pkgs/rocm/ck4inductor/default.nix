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
  pythonImportsCheck = [ "ck4inductor" ];

  meta.description = "composable_kernel's templates for torch.compile";
}
