# The system's packages with this flake's. If the user has added the overlay, their changes to it stay.
pkgs: if pkgs ? rocmPackages_10-bin then pkgs else pkgs.extend (import ../overlay.nix)
