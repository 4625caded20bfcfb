# `hardware.rocm`.
{ kyojin }:
{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) mkIf mkOption types;
  cfg = config.hardware.rocm;
  ours = import ./with-overlay.nix pkgs;

  fromBinaries = cfg.from == "binaries";
  attempt = name: builtins.tryEval (lib.length (normalize [ name ]));
  normalize = import ../lib/gpu-names.nix {
    inherit lib;
    allGpuTargets = [ ];
    gpuFamilies = { };
  };
  known = lib.partition (name: (attempt name).success) cfg.gpus;
  onBinaries = import ../lib/binary-gpus.nix lib known.right;
  gpus = lib.optionals (known.right != [ ]) (normalize known.right);
  untried = lib.filter (gpu: !lib.hasSuffix "-generic" gpu) (
    lib.subtractLists (import ../lib/gpu-table.nix).scopeGpus gpus
  );

  gpuErrors =
    lib.optional (cfg.gpus == [ ])
      ''hardware.rocm.gpus is empty. Name the host's GPUs, as in [ "gfx1151" ]; the flake's doctor prints them.''
    ++
      lib.optional (known.wrong != [ ])
        "hardware.rocm.gpus has names that are no GPU: ${toString known.wrong}. The flake's doctor prints this host's."
    ++
      lib.optional (fromBinaries && gpus != [ ] && onBinaries.unshipped != [ ])
        ''AMD ships no binaries for ${toString onBinaries.unshipped}. Set hardware.rocm.from = "source".'';
  # With a wrong list nothing may ask for the scope, or its error would come before the assertion's.
  hasScope = cfg.enable && gpuErrors == [ ];

  scope =
    if gpuErrors != [ ] then
      throw (lib.head gpuErrors)
    else if fromBinaries then
      import ../../pkgs/rocm-bin/for-gpus.nix lib ours.rocmPackages_10-bin gpus
    else
      ours.rocmPackages_10.forGpuTargets gpus;
  replacement =
    if fromBinaries then
      import ../overlays/replace-rocm-bin.nix gpus
    else
      import ../overlays/replace-rocm.nix gpus;

  # They work with nixpkgs' ROCm, on a relative's kernels. A system-wide ROCm of ours has to name them.
  stranded =
    let
      table = import ../lib/gpu-table.nix;
      computing = lib.subtractLists table.smallIntegrated gpus;
      system = import ../lib/unserved-gpus.nix lib pkgs.rocmPackages (
        if computing == [ ] then gpus else computing
      );
    in
    lib.optionals (pkgs.rocmPackages.clr ? normalizeGpuTargets) (
      lib.filter (gpu: lib.elem (table.relativeOf gpu) system.served) system.lacking
    );

  root =
    if fromBinaries then
      cfg.packages.sdk
    else
      pkgs.symlinkJoin {
        name = "rocm-root";
        paths = with cfg.packages; [
          clr
          hipblas
          hipblas-common
          rocblas
          rocm-comgr
          rocm-device-libs
          rocm-runtime
        ];
      };

  optRocm = pkgs.writeShellScript "opt-rocm" ''
    store=${lib.escapeShellArg builtins.storeDir}
    ${builtins.readFile ./opt-rocm.sh}
  '';

  pagesInGiB = 262144;
  memorySettings = import ./memory-settings.nix lib config;
  failing = message: {
    assertion = false;
    inherit message;
  };
in
{
  options.hardware.rocm = {
    enable = lib.mkEnableOption "ROCm 10";
    gpus = mkOption {
      type = types.listOf types.str;
      default = [ ];
      example = [ "gfx1151" ];
      description = "The host's GPUs, as the flake's doctor names them.";
    };
    from = mkOption {
      type = types.enum [
        "binaries"
        "source"
      ];
      default = "binaries";
      description = "Whether to download AMD's binaries, or to build ROCm for these GPUs.";
    };
    packages = mkOption {
      type = types.raw;
      readOnly = true;
      default = import ../overlays/named-as-rocm72.nix scope;
      defaultText = lib.literalMD "the scope that `gpus` and `from` choose";
      description = "The scope, to give to single packages as their `rocmPackages`.";
    };
    programs = mkOption {
      type = types.raw;
      readOnly = true;
      default =
        if fromBinaries then
          builtins.seq scope (import ../../pkgs/programs ours gpus)
        else
          import ../../pkgs/programs/on-scope.nix ours (throw "This host has no SDK.") scope
          # Wheels bring their own ROCm.
          // {
            inherit (import ../../pkgs/programs ours gpus) pytorch python-shell;
          };
      defaultText = lib.literalMD "the flake's programs, on that scope";
      description = "`llama-cpp`, `ollama`, `whisper-cpp`, `stable-diffusion-cpp`, `pytorch`, `python-shell` and `selftest` for these GPUs.";
    };
    hasScope = mkOption {
      type = types.bool;
      internal = true;
      readOnly = true;
      default = hasScope;
    };
    replaceRocmPackages = lib.mkEnableOption "that scope as `rocmPackages`, for all of the system's packages";
    opencl.enable = lib.mkEnableOption "that scope's OpenCL driver";
    optRocm.enable = lib.mkEnableOption "a link to that scope at {file}`/opt/rocm`, unless something else is there";
    gpuMemoryGiB = mkOption {
      type = types.nullOr types.ints.positive;
      default = null;
      example = 112;
      description = "How much of the system's memory the GPU may address. The kernel's default is half. It takes a reboot.";
    };
  };

  config = lib.mkMerge [
    (mkIf cfg.enable {
      assertions = map failing gpuErrors ++ [
        {
          assertion = pkgs.stdenv.hostPlatform.system == "x86_64-linux";
          message = "hardware.rocm is for x86_64-linux only.";
        }
        {
          assertion = cfg.gpuMemoryGiB != null -> lib.length memorySettings <= 1;
          message = "boot.kernelParams and boot.extraModprobeConfig have ${toString memorySettings}. With hardware.rocm.gpuMemoryGiB, leave out your own.";
        }
        {
          assertion = !(cfg.opencl.enable && config.hardware.amdgpu.opencl.enable);
          message = "hardware.rocm.opencl and hardware.amdgpu.opencl would install two drivers under one name. Turn off the second.";
        }
        {
          assertion =
            cfg.optRocm.enable
            -> !lib.any (
              rule: lib.match " *[^ ]+ +[\"']?/opt/rocm([/\"' ].*)?" rule != null
            ) config.systemd.tmpfiles.rules;
          message = "hardware.rocm.optRocm and systemd.tmpfiles.rules both make /opt/rocm or a path below it. Take out the rule.";
        }
      ];
      warnings =
        lib.optional (!fromBinaries && untried != [ ])
          "AMD does not build ROCm 10 for ${toString untried}. Only the compiler knows it, so the build or the runtime will probably fail."
        ++
          lib.optional
            (lib.elem "gfx1151" gpus && lib.versionOlder config.boot.kernelPackages.kernel.version "6.18.4")
            "Linux before 6.18.4 is reported to be unstable on gfx1151, unless it has the backported fix, which rocm-doctor tells. Set boot.kernelPackages = pkgs.linuxPackages_latest.";

      # Then every ordinary service starts after the driver.
      boot.kernelModules = [ "amdgpu" ];
      hardware.enableRedistributableFirmware = lib.mkDefault true;
      boot.kernelParams =
        lib.optional (cfg.gpuMemoryGiB != null)
          "ttm.pages_limit=${toString (cfg.gpuMemoryGiB * pagesInGiB)}";
    })

    (mkIf hasScope {
      assertions = lib.optional (!cfg.replaceRocmPackages && stranded != [ ]) (
        failing "An overlay makes ROCm 10 the system's rocmPackages, without kernels for ${toString stranded}. Take it out, and set hardware.rocm.replaceRocmPackages = true."
      );
      environment.systemPackages = [
        cfg.packages.rocminfo
        (pkgs.callPackage ../../pkgs/programs/doctor { })
      ];
      hardware.graphics = mkIf cfg.opencl.enable {
        enable = lib.mkDefault true;
        # Only the entry: all of clr would put its libraries before those of every graphical program.
        extraPackages = [ cfg.packages.clr.icd ];
      };
      # Not a rule of tmpfiles, which either deletes a directory that is in the way or keeps an outdated link.
      systemd.services.opt-rocm = mkIf cfg.optRocm.enable {
        description = "Link to ROCm at /opt/rocm";
        # Before the services that may want it.
        wantedBy = [ "sysinit.target" ];
        before = [ "sysinit.target" ];
        after = [ "local-fs.target" ];
        unitConfig.DefaultDependencies = false;
        serviceConfig = {
          Type = "oneshot";
          RemainAfterExit = true;
          ExecStart = "${optRocm} link ${root}";
          ExecStop = "${optRocm} unlink";
        };
      };
      # First, so that the user's overlays can change the scope.
      nixpkgs.overlays = mkIf cfg.replaceRocmPackages (
        lib.mkBefore [
          replacement
          (_: _: { inherit kyojin; })
        ]
      );
    })
  ];
}
