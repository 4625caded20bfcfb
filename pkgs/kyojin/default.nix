# Kyojin's servers and checks. Only `engine` is compiled, and nothing here changes it.
{
  lib,
  stdenv,
  stdenvNoCC,
  callPackage,
  runCommand,
  runtimeShell,
  python3Packages,
  source,
  # An SDK such as rocm-sdk, to compile kernels at run time in place of the ROCm that torch has.
  jitSdk ? null,
}:
let
  torch = python3Packages.torchWithRocm;
  rocm = torch.rocmPackages;
  inherit (python3Packages) python;

  engine = callPackage ./engine.nix { inherit python3Packages source torch; };
  doctor = callPackage ./doctor.nix { };
  compilerSettings =
    if jitSdk == null then
      { EXL3_HIPCC = "${rocm.clr}/bin/hipcc"; }
    else
      # Its hipcc is a wrapper that sets the SDK's bitcode, which in the server would crash torch's HIP runtime.
      { EXL3_ROCM_SDK = jitSdk; };
  defaults = {
    CC = lib.getExe' stdenv.cc "cc";
    TRITON_LIBHIP_PATH = "${rocm.clr}/lib/libamdhip64.so";
    EXL3_EXPANDABLE_SEGMENTS = "0";
    # Kyojin's own default would take the GCC of a host that is not NixOS.
    EXL3_GCC_INSTALL_DIR = "";
    # Otherwise every import asks rocminfo and the GPU.
    PYTORCH_ROCM_ARCH = "gfx1151";
    PYTHONNOUSERSITE = "1";
  };
  unlessSet =
    settings:
    lib.concatLines (
      lib.mapAttrsToList (name: value: ''export ${name}="''${${name}-${value}}"'') settings
    );

  launcher = arguments: ''
    #!${runtimeShell}
    ${unlessSet defaults}
    if [ -z "''${EXL3_HIPCC-}''${EXL3_ROCM_SDK-}" ]; then
      unset EXL3_HIPCC EXL3_ROCM_SDK
      ${unlessSet (
        compilerSettings // { HIP_DEVICE_LIB_PATH = "${rocm.rocm-device-libs}/amdgcn/bitcode"; }
      )}
    fi
    export PYTHONPATH="''${PYTHONPATH:+$PYTHONPATH:}${
      python3Packages.makePythonPath [ engine ]
    }:${engine}/${python.sitePackages}/gr"
    export PATH="''${PATH:+$PATH:}${
      lib.makeBinPath [
        stdenv.cc
        (lib.defaultTo rocm.clr jitSdk)
      ]
    }"
    exec ${python.interpreter} ${arguments} "$@"
  '';
  servers = lib.listToAttrs (
    map
      (model: lib.nameValuePair "kyojin-serve-${model}" "${engine}/share/kyojin/tools/${model}/serve.py")
      [
        "glm"
        "mimo"
        "qwen"
      ]
  );
  programs = servers // {
    kyojin-check = "${./check_kernels.py}";
    kyojin-python = "";
  };
in
stdenvNoCC.mkDerivation (finalAttrs: {
  pname = "kyojin";
  inherit (engine) version;
  dontUnpack = true;

  installPhase = ''
    mkdir -p "$out/bin"
    ${lib.concatLines (
      lib.mapAttrsToList (
        name: arguments: ''printf %s ${lib.escapeShellArg (launcher arguments)} >"$out/bin/${name}"''
      ) programs
    )}
    chmod +x "$out"/bin/*
    ln -s ${lib.getExe doctor} "$out/bin"
  '';

  doInstallCheck = true;
  installCheckPhase = ''
    export HOME=$TMPDIR
    # The extension links torch's libraries, so torch comes first.
    "$out/bin/kyojin-python" -c 'import torch, exllamav3_ext'
    for server in ${toString (lib.attrNames servers)}; do
      "$out/bin/$server" --help | tee usage
      grep -qi '^usage:' usage
    done
  '';

  passthru = {
    inherit doctor engine torch;
    inherit (source) updateScript;
    programs = lib.attrNames programs;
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
