{ lib, newScope }:
lib.makeScope newScope (self: {
  final-package = self.callPackage ./final-package.nix { };
  final-package-too = self.callPackage ./final-package-too.nix { };
  first-match = self.callPackage ./first-match.nix { };
  git = self.callPackage ./git.nix { };
  kernel = self.callPackage ./kernel.nix { };
  longest-match = self.callPackage ./longest-match.nix { };
  old-arguments = self.callPackage ./old-arguments.nix { };
  supplied = self.callPackage ./supplied.nix { };
})
