# The Python files of some directories of pkgs, beside the GPU table that they read.
lib: directories:
lib.fileset.toSource {
  root = ../../pkgs;
  fileset = lib.fileset.unions (
    [ ../../pkgs/gpus.json ] ++ map (lib.fileset.fileFilter (file: file.hasExt "py")) directories
  );
}
