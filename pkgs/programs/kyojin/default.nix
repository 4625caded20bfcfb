# Kyojin's servers and checks. Only `engine` is compiled, and nothing here changes it.
{
  lib,
  stdenv,
  stdenvNoCC,
  callPackage,
  runCommand,
  python3Packages,
  source,
  # An SDK such as rocm-sdk, to compile kernels at run time in place of the ROCm that torch has.
  jitSdk ? null,
  # torch, with the ROCm and the settings that go with it.
  runtime ? callPackage ./nixpkgs-torch.nix { inherit python3Packages; },
}:
let
  inherit (python3Packages) python;
  engine = callPackage ./engine.nix { inherit python3Packages runtime source; };
  doctor = callPackage ../doctor { forKyojin = true; };
  ownGpus = callPackage ../own-gpus { } [ "gfx1151" ];

  compiler = lib.defaultTo runtime.clr jitSdk;
  # An SDK's hipcc is a wrapper that sets the SDK's bitcode, for the compiler alone.
  compilerSettings =
    (if jitSdk == null then { EXL3_HIPCC = "${compiler}/bin/hipcc"; } else { EXL3_ROCM_SDK = jitSdk; })
    // lib.optionalAttrs (runtime.bitcode != null) { HIP_DEVICE_LIB_PATH = runtime.bitcode; };
  defaults = runtime.defaults // {
    CC = lib.getExe' stdenv.cc "cc";
    # Otherwise every import asks rocminfo and the GPU.
    PYTORCH_ROCM_ARCH = "gfx1151";
    PYTHONNOUSERSITE = "1";
  };
  exports = format: settings: "export ${toString (lib.mapAttrsToList format settings)}";

  # Those that the flake has apps for. The build finds the others in the source.
  namedServers = [
    "glm"
    "mimo"
    "qwen"
  ];
in
stdenvNoCC.mkDerivation (finalAttrs: {
  pname = "kyojin";
  inherit (engine) version;
  dontUnpack = true;

  # What the two scripts have between at signs.
  env = {
    defaults = exports (name: value: "${name}=\${${name}-${value}}") defaults;
    compiler = exports (name: value: "${name}=${value}") compilerSettings;
    path = lib.makeBinPath [
      stdenv.cc
      compiler
    ];
    python = python.interpreter;
    requireGpu = ownGpus.require;
    hideOtherGpus = ownGpus.filter;
    pythonPath = "${python3Packages.makePythonPath [ engine ]}:${engine}/${python.sitePackages}/gr";
    tools = "${engine}/share/kyojin/tools";
  };

  installPhase = ''
    # Each toolchain keeps GCC's files elsewhere, so the compiler is asked.
    echo '#include <hip/hip_runtime.h>' >probe.hip
    ${compiler}/bin/hipcc -v --genco --offload-arch=gfx1151 probe.hip -o probe.hsaco 2>log || { cat log >&2; exit 1; }
    gccFolder=$(sed -n '/^Selected GCC installation: /{s///p;q}' log)
    if [[ ! -d $gccFolder ]]; then
      echo "${compiler}/bin/hipcc does not say which GCC installation it uses." >&2
      exit 1
    fi
    export gccFolder

    mkdir -p "$out/bin"
    substituteAll ${./launcher.sh} "$out/bin/kyojin-python"
    substituteAll ${./serve.sh} "$out/bin/kyojin-serve"
    shortcut() { printf '#!%s\nexec %s "$@"\n' "$SHELL" "$out/bin/$2" >"$out/bin/$1"; }
    shortcut kyojin-check "kyojin-python ${./check}/check_kyojin.py"
    shopt -s nullglob
    for script in "$tools"/*/serve.py; do
      server=$(basename "$(dirname "$script")")
      shortcut "kyojin-serve-$server" "kyojin-serve $server"
    done
    chmod +x "$out"/bin/*
    ln -s ${lib.getExe doctor} "$out/bin"
  '';

  doInstallCheck = true;
  installCheckPhase = ''
    export HOME=$TMPDIR
    "$out/bin/kyojin-check" --no-kernels

    answering=0
    for program in "$out"/bin/kyojin-serve-*; do
      server=''${program##*/kyojin-serve-}
      if "$program" --help >usage && grep -qi '^usage:' usage; then
        answering=$((answering + 1))
      else
        echo "The server $server does not answer --help." >&2
        # Upstream also has servers for other makers' GPUs.
        if [[ $server =~ ^(${lib.concatStringsSep "|" namedServers})$ ]]; then exit 1; fi
      fi
    done
    if ((answering == 0)); then
      echo "The source has no tools/NAME/serve.py that starts." >&2
      exit 1
    fi
  '';

  passthru = {
    inherit doctor engine;
    inherit (runtime) torch;
    inherit (source) updateScript;
    programs = [
      "kyojin-check"
      "kyojin-python"
      "kyojin-serve"
    ]
    ++ map (server: "kyojin-serve-${server}") namedServers;
    tests.kernels =
      runCommand "kyojin-kernels-compile" { }
        ''${finalAttrs.finalPackage}/bin/kyojin-check | tee "$out"'';
  };
  meta = {
    inherit (engine.meta) homepage license platforms;
    description = "LLM servers for AMD Strix Halo";
    mainProgram = "kyojin-serve-qwen";
  };
})
