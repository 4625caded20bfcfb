# For scenarios/python-shell.sh: the shell's variables, and two indexes. One is shaped as AMD's, around PyPI's torch.
pkgs: gpu: fromPypi: amd:
let
  inherit (pkgs) lib;
  uv = pkgs.runCommand "uv" { nativeBuildInputs = [ pkgs.unzip ]; } ''
    mkdir -p $out/bin
    unzip -qj ${pkgs.download "installers" "uv"} '*/scripts/uv' -d $out/bin
  '';
  shell = pkgs.callPackage ../../../pkgs/programs/python-shell {
    inherit uv;
    gpus = [ gpu ];
    indexUrl = "http://127.0.0.1:8000/amd/";
    manifest = builtins.toFile "manifest.json" (
      builtins.toJSON {
        format = 1;
        pytorch = {
          version = "1";
          python = "3.14";
          files.torch.version = "2.14.0";
          files.torchvision.version = "0.29.0";
        };
      }
    );
  };
  # Debian's loader would find every library in its own directories. The stand-in Python has one that does not.
  asOnNixos =
    name: attributes:
    pkgs.runCommandCC name (
      attributes
      // {
        NIX_CFLAGS_LINK = "-Wl,--dynamic-linker=${pkgs.python314}/libexec/ld.so,-rpath,${pkgs.python314}/libexec";
      }
    );

  small = {
    inherit (amd) rocm-sdk-core rocm-sdk-libraries;
    "amd-torch-device-${gpu}" =
      amd.wheel "amd-torch-device-${gpu}" "pack torch/.kpack/torch_${gpu}.kpack";
  };
  requirements = lib.filter (lib.hasPrefix "nvidia") (lib.attrNames fromPypi) ++ [
    "amd-torch-device-${gpu}; extra == \"device-${gpu}\""
    "filelock"
    "fsspec"
    "jinja2"
    "networkx"
    "rocm-sdk-core"
    "rocm-sdk-libraries"
    "setuptools"
    "sympy"
    "triton"
    "typing-extensions"
  ];
  indexes = pkgs.runCommand "indexes" { nativeBuildInputs = [ pkgs.zip ]; } ''
    publish() {
      local name=''${3:-$(basename "$2")}
      local project=''${name%%-*}
      mkdir -p "$out/$1/''${project//_/-}"
      ln -s "$2" "$out/$1/''${project//_/-}/$name"
    }
    sources=/debian-whole/sources
    for wheel in $sources/torch/*.whl; do publish amd $wheel; done
    for wheel in $sources/{installers,torch-modules}/*.whl; do publish pypi $wheel; done
    ${lib.concatMapAttrsStringSep "\n" (
      project: wheel:
      "publish amd ${wheel} ${lib.replaceStrings [ "-" ] [ "_" ] project}-1-py3-none-any.whl"
    ) small}
    # Each would win by its version.
    publish pypi /dev/null torch-2.99.0-py3-none-any.whl
    publish amd /dev/null torch-2.98.0-py3-none-any.whl

    torch=$(echo $out/amd/torch/torch-2.14.0-*)
    cp --remove-destination --no-preserve=mode "$(realpath $torch)" $torch
    mkdir torch-2.14.0.dist-info
    cat >torch-2.14.0.dist-info/METADATA <<'EOF'
    Metadata-Version: 2.1
    Name: torch
    Version: 2.14.0
    Provides-Extra: device-${gpu}
    ${lib.concatMapStringsSep "\n" (requirement: "Requires-Dist: ${requirement}") requirements}
    EOF
    zip -q $torch torch-2.14.0.dist-info/METADATA
  '';
in
[
  ((shell.override { callPackage = pkgs.newScope { runCommandCC = asOnNixos; }; }).overrideAttrs {
    buildPhase = "export >$out";
  })
  indexes
]
