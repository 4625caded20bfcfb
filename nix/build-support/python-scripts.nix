# The Python files of some folders of pkgs, beside the GPU table that they read.
lib: folders:
lib.fileset.toSource {
  root = ../../pkgs;
  fileset = lib.fileset.unions (
    [ ../../pkgs/gpus.json ] ++ map (lib.fileset.fileFilter (file: file.hasExt "py")) folders
  );
}
