# The exllamav3 package with its compiled extension, and the files that its wheel leaves out.
{
  lib,
  python3Packages,
  source,
  runtime,
}:
let
  inherit (runtime) rocmHome torch;
  inherit (python3Packages.python) sitePackages;
in
python3Packages.buildPythonPackage {
  pname = "exllamav3";
  inherit (source.pin) version;
  src = source;
  pyproject = true;

  # Prepended, because the imports that it defuses differ between releases.
  postPatch = ''
    cat ${./skip_package_init.py} setup.py >setup.py.new
    mv setup.py.new setup.py
  '';

  build-system = with python3Packages; [
    ninja
    setuptools
    torch
    wheel
  ];
  # For its setup hook.
  buildInputs = [ runtime.clr ];
  # None of the others has torch at run time, so they stay the derivations that are cached.
  dependencies = [ torch ] ++ runtime.modules;
  pythonRelaxDeps = true;
  dontUseNinjaBuild = true;
  dontUseNinjaInstall = true;

  env = {
    ROCM_HOME = rocmHome;
    EXL3_ROCM_DEV_INCLUDE = "${rocmHome}/include";
    PYTORCH_ROCM_ARCH = "gfx1151";
    # Upstream's build script has this default, and setup.py has not.
    EXL3_HIP_DEFINES = "EXL3_HIP_STG_PAD";
  };
  preBuild = ''
    # shellcheck source=/dev/null
    source ${../../../nix/build-support/worker-count.sh}
    MAX_JOBS=$(workerCount 4096)
    export MAX_JOBS
  '';

  postInstall = ''
    site=$out/${sitePackages}
    # Without torch, setup.py only prints a notice.
    if [[ -z $(find "$site" -maxdepth 1 -name 'exllamav3_ext*.so') ]]; then
      echo "The extension exllamav3_ext was not built." >&2
      exit 1
    fi

    # Kernels, their headers, proof markers and tuning seeds: each is read from beside its module.
    find exllamav3 -type d \( -name exllamav3_ext -o -name __pycache__ \) -prune -o -type f ! -name '*.py' \
      -exec cp --parents -t "$site" {} +

    # The scripts look for the package, and the package for gr, beside themselves.
    mkdir -p "$out/share/kyojin"
    cp -r tools "$out/share/kyojin"
    ln -s "$site/exllamav3" "$out/share/kyojin"
    if [[ -d gr ]]; then
      cp -r gr "$site"
      ln -s "$site/gr" "$out/share/kyojin"
    fi
    # These led to parts of the checkout that are not installed.
    find "$out/share/kyojin" -xtype l -delete
  '';

  # The tests need a GPU, and the package's own version is not always the release's.
  doCheck = false;
  dontCheckPythonMetadata = true;

  passthru = { inherit rocmHome; };
  meta = {
    description = "ExLlamaV3 fork for AMD Strix Halo";
    homepage = "https://github.com/Yamz-Labs/kyojin";
    license = lib.licenses.mit;
    platforms = [ "x86_64-linux" ];
  };
}
