{ lib, newScope }:
lib.makeScope newScope (self: {
  linked = self.callPackage ./linked.nix { };
})
