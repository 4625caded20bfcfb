{ rocm }:
let
  mark = _: prev: { libllvm = prev.libllvm.overrideAttrs { marked = true; }; };
  changed = rocm.overrideScope (
    _: prev: { llvm = (prev.llvm.overrideScope mark).overrideScope (_: _: { }); }
  );
in
{
  old = rocm.llvm.llvm.drvPath;
  new = changed.llvm.llvm.drvPath;
  users = map (user: user.drvPath) (
    with changed;
    [
      llvm.clang-unwrapped
      llvm.lld
      openmp
      clang
      stdenv
      gfx1151.clr
    ]
  );
}
