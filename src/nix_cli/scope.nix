# The members of the scope in `folder`, which may be an overlay. `overlays` come before it.
nixpkgs: overlays: directory:
let
  value = import directory;
  isOverlay =
    builtins.isFunction value && builtins.functionArgs value == { } && builtins.isFunction (value { });
  overlaid = import nixpkgs { overlays = overlays ++ [ value ]; };
  added = builtins.intersectAttrs (value overlaid (import nixpkgs { })) overlaid;
  scopes = builtins.filter (set: (builtins.tryEval (set ? overrideScope)).value) (
    builtins.attrValues added
  );
in
if !isOverlay then
  (import nixpkgs (if overlays == [ ] then { } else { inherit overlays; })).callPackage directory { }
else if builtins.length scopes == 1 then
  added // builtins.head scopes
else
  added
