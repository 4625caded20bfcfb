# Writes any value as a string, in Nix itself, so that both evaluators run the same code.
let
  show =
    v:
    if builtins.isList v then
      "[${builtins.concatStringsSep "," (map show v)}]"
    else if builtins.isAttrs v then
      "{${builtins.concatStringsSep "," (map (n: "${n}=${show v.${n}}") (builtins.attrNames v))}}"
    else
      "${builtins.typeOf v}:${toString v}";
in
show
