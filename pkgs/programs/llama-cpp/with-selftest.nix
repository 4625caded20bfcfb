# Adds its self-test to llama.cpp. `sdk` is AMD's, for its emulator.
pkgs: sdk: rocmPackages: plain:
plain.overrideAttrs (
  finalAttrs: old:
  let
    selftest = pkgs.callPackage ../selftest/llama-cpp.nix {
      inherit rocmPackages sdk;
      llama-cpp = finalAttrs.finalPackage;
    };
  in
  {
    passthru = old.passthru or { } // {
      inherit selftest;
      tests = old.passthru.tests or { } // selftest.tests;
      # nixpkgs' main program is `llama`. That was a link to this program, and is now one that wants a subcommand.
      # In `meta` itself this would change the derivation, and an overlay's user would compile it again.
      meta = plain.meta // {
        mainProgram = "llama-cli";
      };
    };
  }
)
