{
  description = "ROCm 10 for Nix, and the tool that keeps it current";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";
    # A cached torch 2.11 with ROCm 7.2.2. Kyojin 1.3 is reported to work with it; later releases are untried.
    nixpkgs-torch211.url = "github:NixOS/nixpkgs/549bd84d6279f9852cae6225e372cc67fb91a4c1";
  };

  outputs = inputs: import ./nix/outputs.nix inputs;
}
