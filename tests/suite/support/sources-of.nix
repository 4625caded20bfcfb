# Real Nix's answer to what `rocm-scope list` reports, for each attribute with a GitHub source.
scope:
let
  describe =
    name:
    let
      package = scope.${name};
      inherit (package) src;
      fromGitHub = builtins.tryEval (package ? src.owner);
    in
    if !(fromGitHub.success && fromGitHub.value) then
      [ ]
    else
      [
        {
          inherit name;
          value = {
            inherit (package) version;
            inherit (src) owner repo;
            rev = builtins.replaceStrings [ "refs/tags/" ] [ "" ] src.rev;
            hash = src.outputHash;
            sparse_checkout = if src.sparseCheckout or null == null then [ ] else src.sparseCheckout;
          };
        }
      ];
in
builtins.listToAttrs (builtins.concatMap describe (builtins.attrNames scope))
