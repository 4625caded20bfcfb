# For a PYTHONPATH: a directory that holds only the module.
builtins.path {
  name = "kernel-packs";
  path = ./.;
  filter = path: _: baseNameOf path == "kernel_packs.py";
}
