{
  buildPythonPackage,
  mkRocmPackage,
  setuptools,
  distro,
  joblib,
  msgpack,
  pandas,
  pyyaml,
  rich,
  clr,
}:

mkRocmPackage buildPythonPackage {
  pname = "tensile";
  useCmake = false;
  pyproject = true;

  edits = [
    {
      # Copies of files from the store would be read-only, and the next copy onto them would fail.
      file = "Tensile/TensileCreateLibrary.py";
      from = ''shutil.copy(os.path.join(globalParameters["SourcePath"], fileName), outputPath)'';
      to = ''shutil.copyfile(os.path.join(globalParameters["SourcePath"], fileName), os.path.join(outputPath, fileName))'';
    }
    {
      # This branch probes the assembler slowly at every start.
      file = "Tensile/Common.py";
      from = ''if globalParameters["AssemblerPath"] is not None:'';
      to = "if False:";
    }
  ];
  postPatch = ''
    find Tensile -name '*.sh' -exec chmod +x {} +
    patchShebangs Tensile
  '';

  build-system = [ setuptools ];
  dependencies = [
    distro
    joblib
    msgpack
    pandas
    pyyaml
    rich
  ];

  env.ROCM_PATH = clr;
  # The tests need a GPU, and the project's own version is not the release's.
  doCheck = false;
  dontCheckPythonMetadata = true;
  pythonImportsCheck = [ "Tensile" ];

  meta.description = "Generates the GEMM kernels of rocBLAS";
}
