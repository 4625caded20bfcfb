# Runs the unpack and patch phases of every package of `scope`, and compiles nothing.
# `packages.NAME` and `packages.llvm.NAME` do it for one package; `unpinned` lists those without a source.
{ pkgs, scope }:
let
  inherit (pkgs) lib;
  patchOnly = import ./build-support/patch-only.nix {
    inherit pkgs;
    sources = lib.filter isPinned (lib.attrValues scope.sources);
  };

  isPinned = source: (builtins.tryEval source.outputHash or null).success;
  # A package that is assembled from parts is compiled from its base.
  compiled = package: package.base or package;

  names = lib.filter (name: scope ? ${name}) (import ./lib/package-names.nix lib).recipes;
  unpinned = lib.filter (name: !isPinned (compiled scope.${name}).src) names;

  members = lib.genAttrs names (name: patchOnly (compiled scope.${name}));
  llvm = lib.genAttrs [
    "clang-unwrapped"
    "compiler-rt"
    "libcxx"
    "lld"
    "llvm"
    "openmp"
  ] (name: patchOnly scope.llvm.${name});

  checked =
    removeAttrs members unpinned // lib.mapAttrs' (name: lib.nameValuePair "llvm.${name}") llvm;
  # Each result's path makes it an input.
  report = lib.concatLines (
    lib.mapAttrsToList (name: result: "patched   ${name} ${result}") checked
    ++ map (name: "unpinned  ${name}") unpinned
  );
  warnOfUnpinned = lib.warnIf (
    unpinned != [ ]
  ) "patched-sources skips these packages, whose source is not pinned: ${toString unpinned}";
in
pkgs.runCommandLocal "patched-sources"
  {
    report = warnOfUnpinned report;
    passthru = {
      inherit unpinned;
      packages = members // {
        inherit llvm;
      };
    };
    meta.description = "Unpacks and patches every source of ROCm 10, and compiles nothing";
  }
  ''
    printf %s "$report" | tee "$out"
  ''
