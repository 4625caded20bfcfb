{
  description = "ROCm 10 for Nix, and the tool that keeps it current";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";
  };

  outputs = inputs: import ./nix/outputs.nix inputs;
}
