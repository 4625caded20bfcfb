# Like callPackage, but it adds no `override` to the result, and needs no nixpkgs.
available: file: arguments:
let
  function = import file;
in
function (builtins.intersectAttrs (builtins.functionArgs function) available // arguments)
