# A whole NixOS system with `modules`.
nixpkgs: modules:
let
  lib = import (nixpkgs + "/lib");
  directory = nixpkgs + "/nixos/modules";
  # A slimmed nixpkgs has lines of this list commented out, without which no system evaluates.
  lines = lib.splitString "\n" (lib.readFile (directory + "/module-list.nix"));
  commentedOut = lib.concatMap (line: lib.defaultTo [ ] (lib.match " *#\\.(/[^ ]+)" line)) lines;
in
import (nixpkgs + "/nixos/lib/eval-config.nix") {
  system = null;
  baseModules =
    import (directory + "/module-list.nix")
    ++ lib.filter lib.pathExists (map (file: directory + file) commentedOut);
  modules = modules ++ [
    {
      nixpkgs.hostPlatform = lib.mkDefault "x86_64-linux";
      # It also lacks the Haskell packages. Nothing is built, so nothing runs this.
      nixpkgs.overlays = [
        (final: _: {
          shellcheck-minimal = final.emptyDirectory // {
            compiler.bootstrapAvailable = false;
          };
        })
      ];
      boot.loader.grub.enable = false;
      documentation.enable = false;
      fileSystems."/".fsType = "tmpfs";
      system.stateVersion = lib.trivial.release;
    }
  ];
}
