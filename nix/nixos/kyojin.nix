# `services.kyojin`.
{ kyojin }:
{
  config,
  lib,
  pkgs,
  utils,
  ...
}:
let
  inherit (lib) mkOption types;
  cfg = config.services.kyojin;
  inherit (config.hardware) rocm;
  home = "/var/lib/kyojin";
  program = "${cfg.package}/bin/kyojin-serve-${cfg.server}";

  isLoopback = lib.match "127\\..*|::1|localhost" cfg.address != null;
  reachableAddress =
    {
      "0.0.0.0" = "127.0.0.1";
      "::" = "[::1]";
    }
    .${cfg.address} or (if lib.hasInfix ":" cfg.address then "[${cfg.address}]" else cfg.address);
  # The server answers 503 while it loads. One that has no such page is up once it answers at all.
  waitUntilReady = pkgs.writeShellScript "kyojin-wait-until-ready" ''
    while kill -0 "$MAINPID" 2>/dev/null; do
      status=$(${lib.getExe pkgs.curl} --silent --globoff --noproxy '*' --max-time 10 --output /dev/null \
        --write-out '%{http_code}' ${lib.escapeShellArg "http://${reachableAddress}:${toString cfg.port}/health"})
      [[ $status == [234]* ]] && exit 0
      sleep 2
    done
    echo "The server stopped before it was ready." >&2
    exit 1
  '';

  # For settings that take a list of paths.
  quotedModel = ''"${lib.replaceStrings [ "\\" "\"" "%" ] [ "\\\\" "\\\"" "%%" ] cfg.model}"'';
  ownedFlags = lib.filter (
    argument: lib.match "--(model|host|port)(=.*)?" argument != null
  ) cfg.extraArgs;
  capabilities = lib.optionalString (cfg.port < 1024) "CAP_NET_BIND_SERVICE";
in
{
  options.services.kyojin = {
    enable = lib.mkEnableOption "Kyojin, an LLM server for AMD Strix Halo";
    package = mkOption {
      type = types.package;
      default =
        if rocm.enable && rocm.from == "binaries" then
          (import ../gpu-programs.nix (import ./with-overlay.nix pkgs) "gfx1151").kyojin
        else
          kyojin;
      defaultText = lib.literalMD "`gfx1151.kyojin` if {option}`hardware.rocm` has AMD's binaries, else the flake's `kyojin`";
      description = "The Kyojin to run.";
    };
    server = mkOption {
      type = types.strMatching "[A-Za-z0-9_.-]+";
      default = "qwen";
      example = "glm";
      description = "Which of Kyojin's servers to run. Each is for one family of models.";
    };
    model = mkOption {
      # Not a Nix path, which would copy 100 GB into the store.
      type = types.nullOr types.str;
      default = null;
      example = "/srv/models/qwen";
      description = "The folder of the model pack, which the user `kyojin` must be able to read.";
    };
    address = mkOption {
      type = types.nonEmptyStr;
      default = "127.0.0.1";
      description = "The address to listen on. Whoever reaches it can use the server.";
    };
    port = mkOption {
      type = types.ints.between 1 65535;
      default = 8000;
      description = "The port to listen on.";
    };
    openFirewall = mkOption {
      type = types.bool;
      default = false;
      description = "Whether to open the port in the firewall.";
    };
    extraArgs = mkOption {
      type = types.listOf types.str;
      default = [ ];
      example = [
        "-c"
        "131072"
      ];
      description = "More arguments. Each reaches the server as it is written: nothing is split or expanded.";
    };
    environment = mkOption {
      type = types.attrsOf types.str;
      default = { };
      example.EXL3_SERVE_WARMUP = "0";
      description = "More variables for the server.";
    };
  };

  config = lib.mkIf cfg.enable {
    assertions = [
      {
        assertion = cfg.model != null && lib.match "/[^\n]+" cfg.model != null;
        message = "services.kyojin.model must be the absolute path of a model pack's folder, such as \"/srv/models/qwen\".";
      }
      {
        assertion = rocm.enable && rocm.gpus != [ ] -> lib.elem "gfx1151" rocm.gpus;
        message = "Kyojin runs only on gfx1151, but hardware.rocm.gpus has ${toString rocm.gpus}.";
      }
      {
        assertion = !(cfg.openFirewall && isLoopback);
        message = "services.kyojin.openFirewall is of no use on the address ${cfg.address}. Set services.kyojin.address too.";
      }
      {
        assertion = ownedFlags == [ ];
        message = "services.kyojin.extraArgs has ${toString ownedFlags}. Use services.kyojin.model, address and port.";
      }
      {
        assertion = !(cfg.environment ? HSA_OVERRIDE_GFX_VERSION);
        message = "services.kyojin.environment has HSA_OVERRIDE_GFX_VERSION, which picks the kernels of another GPU.";
      }
    ];
    warnings =
      lib.optional (!lib.any (lib.hasPrefix "ttm.pages_limit=") config.boot.kernelParams)
        "By default the GPU addresses half of the system's memory, and Kyojin's models need about 100 GB. Set hardware.rocm.gpuMemoryGiB.";

    # Which servers there are is known only once the package is built.
    system.checks = [
      (pkgs.runCommandLocal "kyojin-has-server" { } ''
        if [[ ! -x ${program} ]]; then
          echo "services.kyojin.server is ${cfg.server}, which this Kyojin does not have." >&2
          ${cfg.package}/bin/kyojin-serve
        fi
        touch "$out"
      '')
    ];

    networking.firewall.allowedTCPPorts = lib.mkIf cfg.openFirewall [ cfg.port ];
    # Not DynamicUser: the model's folder can be given to a lasting user.
    users.users.kyojin = {
      isSystemUser = true;
      group = "kyojin";
      inherit home;
    };
    users.groups.kyojin = { };

    systemd.services.kyojin = {
      description = "Kyojin's ${cfg.server} server";
      wantedBy = [ "multi-user.target" ];
      wants = [ "modprobe@amdgpu.service" ] ++ lib.optional (!isLoopback) "network-online.target";
      after = config.systemd.services.kyojin.wants ++ [ "network.target" ];
      environment = {
        HOME = home;
        PYTHONUNBUFFERED = "1";
      }
      // lib.mapAttrs (_: lib.replaceStrings [ "%" ] [ "%%" ]) cfg.environment;
      unitConfig.RequiresMountsFor = lib.mkIf (cfg.model != null) quotedModel;

      serviceConfig = {
        Type = "exec";
        ExecStart = utils.escapeSystemdExecArgs (
          [
            program
            "--model"
            (toString cfg.model)
            "--host"
            cfg.address
            "--port"
            cfg.port
          ]
          ++ cfg.extraArgs
        );
        ExecStartPost = waitUntilReady;
        # A first start reads 100 GB and tunes kernels, in up to 20 minutes.
        TimeoutStartSec = "40min";
        Restart = "on-failure";
        RestartSec = "1min";

        User = "kyojin";
        Group = "kyojin";
        # The tuning results and the compiled kernels are kept under HOME.
        StateDirectory = "kyojin";
        StateDirectoryMode = "0700";
        WorkingDirectory = home;
        UMask = "0077";

        SupplementaryGroups = "render";
        DevicePolicy = "closed";
        DeviceAllow = [
          "/dev/kfd rw"
          "char-drm rw"
        ];
        LimitMEMLOCK = "infinity";

        # Home folders are hidden, but for a model in one.
        ProtectHome = "tmpfs";
        BindReadOnlyPaths = lib.mkIf (cfg.model != null) quotedModel;
        AmbientCapabilities = capabilities;
        CapabilityBoundingSet = capabilities;
        # Left out: MemoryDenyWriteExecute, for it compiles code, and ProcSubset, for it reads /proc/meminfo.
        LockPersonality = true;
        NoNewPrivileges = true;
        PrivateIPC = true;
        PrivateTmp = true;
        ProtectClock = true;
        ProtectControlGroups = true;
        ProtectHostname = true;
        ProtectKernelLogs = true;
        ProtectKernelModules = true;
        ProtectKernelTunables = true;
        ProtectProc = "invisible";
        ProtectSystem = "strict";
        RemoveIPC = true;
        RestrictAddressFamilies = "AF_INET AF_INET6 AF_UNIX";
        RestrictNamespaces = true;
        RestrictRealtime = true;
        RestrictSUIDSGID = true;
        SystemCallArchitectures = "native";
        SystemCallErrorNumber = "EPERM";
        SystemCallFilter = "@system-service";
      };
    };
  };
}
