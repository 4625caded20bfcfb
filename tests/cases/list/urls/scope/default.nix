{
  stdenv,
  fetchurl,
  fetchzip,
  fetchgit,
}:
builtins.mapAttrs
  (
    pname: src:
    stdenv.mkDerivation {
      inherit pname src;
      version = "1.0";
    }
  )
  {
    asset = fetchurl {
      url = "https://github.com/o/r/releases/download/v1.0/x.tar.gz";
      hash = "h";
    };
    archive = fetchzip {
      url = "https://github.com/o/r/archive/refs/tags/v1.0.tar.gz";
      hash = "h";
    };
    git = fetchgit {
      url = "https://github.com/o/r.git";
      tag = "v1.0";
      sha256 = "h";
    };
    plain = fetchurl {
      urls = [ "https://example.invalid/x" ];
      hash = "h";
    };
  }
