# torch's dependencies for a Python whose packages nixpkgs' cache does not have. Building those takes
# hundreds of derivations, for their tests need pandas, matplotlib and more.
{
  lib,
  fetchPypi,
  runCommand,
  python3Packages,
  python,
  unpackWheels,
  pins,
}:
let
  # Pure Python serves any version, so it comes from the default one, which is cached.
  pure = with python3Packages; [
    filelock
    fsspec
    jinja2
    markupsafe # It does without its extension.
    mpmath
    networkx
    packaging
    setuptools
    sympy
    typing-extensions
  ];
  copies = runCommand "pytorch-pure-dependencies" { nativeBuildInputs = [ python ]; } ''
    site=$out/${python.sitePackages}
    mkdir -p "$site"
    for package in ${toString pure}; do
      cp -r --no-preserve=mode "$package/${python3Packages.python.sitePackages}/." "$site"
    done
    find "$site" \( -name '*.pyc' -o -name '*.so' \) -delete
    python3 -m compileall -qq -j "$NIX_BUILD_CORES" --invalidation-mode unchecked-hash "$site" || true
  '';

  tag = "cp${lib.replaceStrings [ "." ] [ "" ] python.pythonVersion}";
  fetch =
    pname: pin:
    fetchPypi {
      inherit pname;
      inherit (pin) version platform hash;
      format = "wheel";
      dist = tag;
      python = tag;
      abi = tag;
    };
  compiled = unpackWheels {
    name = "numpy-and-pillow-wheels";
    files = lib.mapAttrsToList fetch pins;
    entryPackages = [
      "numpy"
      "PIL"
    ];
    # Their scripts would not find them.
    postInstall = ''rm -r "$out/bin"'';
  };
in
map python.pkgs.toPythonModule [
  copies
  compiled
]
