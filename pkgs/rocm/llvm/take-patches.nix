# Keeps only the named ones of nixpkgs' patches for a member of its LLVM set. Those for a version that
# is not released follow LLVM's main branch, so any of them can stop applying to AMD's fork.
{ lib }:

names: member:
member.overrideAttrs (
  old:
  let
    offered = old.patches or [ ];
    # A patch is a file of nixpkgs, or a copy in the store with a hash before its name.
    fileName = patch: lib.last (builtins.match "([0-9a-z]{32}-)?(.*)" (baseNameOf patch));
    lacking =
      name:
      throw ''
        ROCm's ${old.pname} needs nixpkgs' patch ${name}, but this nixpkgs offers only: ${toString (map fileName offered)}.
        Use the nixpkgs of rocm-scope's flake.lock, or correct the name in pkgs/rocm/llvm/default.nix.'';
    take = name: lib.findFirst (patch: fileName patch == name) (lacking name) offered;
  in
  {
    patches = map take names;
    # The test suite takes long, and runs only with the patches that are left out.
    doCheck = false;
  }
)
