{ build }:
let
  package = build {
    pname = "mine";
    pyproject = true;
    version = "1";
    src = ../../../../templates;
    root = "hip";
  };
in
builtins.seq package.drvPath [
  package.sourceRoot
  (package.meta ? homepage)
]
