# The members of the scope in `directory`, which may be an overlay. `overlays` come before it.
importNixpkgs: overlays: directory:
let
  value = import directory;
  isOverlay =
    builtins.isFunction value && builtins.functionArgs value == { } && builtins.isFunction (value { });
  overlaid = importNixpkgs { overlays = overlays ++ [ value ]; };
  added = builtins.intersectAttrs (value overlaid (importNixpkgs { })) overlaid;
  scopes = builtins.filter (set: (builtins.tryEval (set ? overrideScope)).value) (
    builtins.attrValues added
  );
in
if !isOverlay then
  (importNixpkgs (if overlays == [ ] then { } else { inherit overlays; })).callPackage directory { }
else if builtins.length scopes == 1 then
  added // builtins.head scopes
else
  added
