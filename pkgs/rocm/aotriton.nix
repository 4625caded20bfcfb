# What the older recipe lacks. It stays nixpkgs', because its version must be the one that torch expects.
old: {
  # For no GPU that it supports, it builds a shim of host code.
  passthru = old.passthru or { } // {
    supportsTargetArches = old.pname == "aotriton";
  };
}
