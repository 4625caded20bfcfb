# Traces the derivations of each item. Nix cannot catch every error, so a run may stop after any `start`.
scope: items:
let
  inherit (builtins) concatMap toJSON trace;
  attempt =
    fallback: value:
    let
      tried = builtins.tryEval (builtins.deepSeq value value);
    in
    if tried.success then tried.value else fallback;
  isDerivation = value: value.type or null == "derivation";
  found = path: value: [
    {
      inherit path;
      derivation = value.drvPath;
    }
  ];
  among =
    path: set: isWanted:
    concatMap (
      name: attempt [ ] (if isWanted set.${name} then found (path ++ [ name ]) set.${name} else [ ])
    ) (builtins.attrNames set);

  derivationsOf =
    { name, passthru }:
    let
      value = scope.${name};
    in
    if passthru then
      among [ name ] (value.passthru or { }) (member: isDerivation member && member ? outputHash)
    else if isDerivation value then
      found [ name ] value
    else
      among [ name ] value isDerivation;
in
builtins.all (
  item:
  trace "rocm-scope start" (
    trace "rocm-scope found ${toJSON (attempt [ ] (derivationsOf item))}" true
  )
) items
