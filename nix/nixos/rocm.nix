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
  table = import ../lib/gpu-table.nix;
  ours = import ./with-overlay.nix pkgs;

  gpus = lib.unique cfg.gpus;
  unknown = lib.subtractLists table.targets gpus;
  unshipped = lib.subtractLists (unknown ++ lib.concatLists (lib.attrValues table.tarballs)) gpus;
  archives = lib.attrNames (
    lib.filterAttrs (_: members: lib.intersectLists members gpus != [ ]) table.tarballs
  );
  fromBinaries = cfg.from == "binaries";

  gpuErrors =
    lib.optional (gpus == [ ])
      ''hardware.rocm.gpus is empty. Name the host's GPUs, as in [ "gfx1151" ]; the flake's doctor prints them.''
    ++
      lib.optional (unknown != [ ])
        "hardware.rocm.gpus has names that are no GPU: ${toString unknown}. The flake's doctor prints this host's."
    ++ lib.optional (
      fromBinaries && unshipped != [ ]
    ) ''AMD ships no binaries for ${toString unshipped}. Set hardware.rocm.from = "source".''
    ++
      lib.optional (fromBinaries && lib.length archives > 1)
        ''No one archive of AMD's has all of ${toString gpus}: they are in ${toString archives}. Name those of one, or set hardware.rocm.from = "source".'';
  # With a wrong list nothing may ask for the scope, or its error would come before the assertion's.
  hasScope = cfg.enable && gpuErrors == [ ];

  binaryScopeName = lib.head (if lib.length gpus == 1 then gpus else archives);
  replacement =
    if fromBinaries then
      import ../overlays/replace-rocm-bin.nix binaryScopeName
    else
      import ../overlays/replace-rocm.nix gpus;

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
  memoryParameters = lib.filter (
    parameter: lib.match "(ttm\\.pages_limit|amdgpu\\.gttsize)=.*" parameter != null
  ) config.boot.kernelParams;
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
      default =
        if gpuErrors != [ ] then
          throw (lib.head gpuErrors)
        else if fromBinaries then
          ours.rocmPackages_10-bin.${binaryScopeName}
        else
          ours.rocmPackages_10.forGpuTargets gpus;
      defaultText = lib.literalMD "the scope that `gpus` and `from` choose";
      description = "The scope, to give to single packages as their `rocmPackages`.";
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
          assertion = cfg.gpuMemoryGiB != null -> lib.length memoryParameters <= 1;
          message = "boot.kernelParams has ${toString memoryParameters}. With hardware.rocm.gpuMemoryGiB, leave out your own.";
        }
        {
          assertion = !(cfg.opencl.enable && config.hardware.amdgpu.opencl.enable);
          message = "hardware.rocm.opencl and hardware.amdgpu.opencl would install two drivers under one name. Turn off the second.";
        }
        {
          assertion =
            cfg.optRocm.enable
            -> !lib.any (
              rule: lib.match " *[^ ]+ +/opt/rocm/?( .*)?" rule != null
            ) config.systemd.tmpfiles.rules;
          message = "hardware.rocm.optRocm and systemd.tmpfiles.rules both make /opt/rocm. Take out the rule.";
        }
      ];
      warnings =
        lib.optional
          (lib.elem "gfx1151" gpus && lib.versionOlder config.boot.kernelPackages.kernel.version "6.18.4")
          "Linux before 6.18.4 is reported to be unstable on gfx1151. Set boot.kernelPackages = pkgs.linuxPackages_latest.";

      hardware.enableRedistributableFirmware = lib.mkDefault true;
      boot.kernelParams =
        lib.optional (cfg.gpuMemoryGiB != null)
          "ttm.pages_limit=${toString (cfg.gpuMemoryGiB * pagesInGiB)}";
    })

    (mkIf hasScope {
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
