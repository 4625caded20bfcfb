# nixpkgs' llama.cpp on a scope, with its self-test. `sdk` is AMD's, for its emulator.
pkgs: sdk: rocmPackages:
(pkgs.llama-cpp.override {
  inherit rocmPackages;
  rocmSupport = true;
}).overrideAttrs
  (
    finalAttrs: old:
    let
      selftest = pkgs.callPackage ../pkgs/selftest/llama-cpp.nix {
        inherit rocmPackages sdk;
        llama-cpp = finalAttrs.finalPackage;
      };
    in
    {
      passthru = old.passthru or { } // {
        inherit selftest;
        tests = old.passthru.tests or { } // selftest.tests;
      };
      # nixpkgs names `llama`. That was a link to this program, and is now one that wants a subcommand.
      meta = old.meta // {
        mainProgram = "llama-cli";
      };
    }
  )
