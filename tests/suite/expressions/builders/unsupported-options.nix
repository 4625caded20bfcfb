{ build }:
let
  plain = {
    pname = "half";
    pyproject = true;
    meta.description = "Half";
  };
  withDocs =
    buildDocs:
    build (
      plain
      // {
        unsupportedOptions = {
          inherit buildDocs;
          buildTests = false;
        };
      }
    );
  refused = withDocs true;
in
{
  inherit refused;
  view = with refused; [
    meta.description
    passthru.edits
    version
    (builtins.tryEval drvPath).success
    ((withDocs false).drvPath == (build plain).drvPath)
  ];
}
