{
  maxMajor ? 7,
  setName ? "rocmPackages",
  tagPrefixes ? [ "rocm" ],
}:
_: { inherit maxMajor setName tagPrefixes; }
