{ build }:
(
  (build {
    pname = "half";
    pyproject = true;
    scripts = [ "old" ];
    postPatch = "last";
  }).overrideAttrs
  (old: {
    passthru = old.passthru // {
      edits = [
        {
          file = "f";
          from = "a";
          to = "b";
        }
      ];
      scripts = [ "new" ];
    };
  })
).postPatch
