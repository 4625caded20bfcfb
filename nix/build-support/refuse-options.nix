# For switches of nixpkgs' recipes that ours accept only when they are off.
# Gives null, which leaves a derivation as it is, or throws.
lib: name: options:
let
  turnedOn = lib.attrNames (lib.filterAttrs (_: value: value != false) options);
  listed = lib.concatMapStringsSep " and " (option: "`${option}`") turnedOn;
in
lib.throwIf (turnedOn != [ ]) "${name} does not support ${listed}; only `false` is accepted." null
