# The user and the units of `services.kyojin`.
{
  config,
  lib,
  pkgs,
  utils,
  ...
}:
let
  cfg = config.services.kyojin;
  home = "/var/lib/kyojin";
  program = "${cfg.package}/bin/kyojin-serve-${cfg.server}";
  systemctl = "${config.systemd.package}/bin/systemctl";

  isLoopback = import ./is-loopback.nix cfg.address;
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

  wants = lib.optional (!isLoopback) "network-online.target";
  withoutSpecifiers = lib.replaceStrings [ "%" ] [ "%%" ];
  # For settings that take a list of paths.
  quotedModel = ''"${lib.escape [ "\\" "\"" ] (withoutSpecifiers cfg.model)}"'';
  capabilities = lib.optionalString (cfg.port < 1024) "CAP_NET_BIND_SERVICE";
in
{
  config = lib.mkIf cfg.enable {
    networking.firewall.allowedTCPPorts = lib.mkIf cfg.openFirewall [ cfg.port ];
    # Not DynamicUser: the model's directory can be given to a lasting user.
    users.users.kyojin = {
      isSystemUser = true;
      group = "kyojin";
      inherit home;
    };
    users.groups.kyojin = { };

    # A boot and `nixos-rebuild switch` wait for each unit that they start, and kyojin.service counts as
    # started once the model is loaded. So they start this one, which does not wait.
    systemd.services.kyojin-start = {
      description = "Starts Kyojin in the background";
      wantedBy = [ "multi-user.target" ];
      # Then a start that another unit has asked for is not done twice.
      before = [ "kyojin.service" ];
      restartTriggers = [ config.systemd.units."kyojin.service".unit ];
      serviceConfig = {
        Type = "oneshot";
        RemainAfterExit = true;
        ExecStart = [
          # New settings deserve new tries. It fails where the unit is not loaded yet.
          "-${systemctl} reset-failed kyojin.service"
          "${systemctl} restart --no-block kyojin.service"
        ];
      };
    };

    systemd.services.kyojin = lib.mkMerge [
      (import ./gpu-unit.nix lib config)
      {
        description = "Kyojin's ${cfg.server} server";
        # kyojin-start starts and restarts it.
        restartIfChanged = false;
        inherit wants;
        after = wants ++ [ "network.target" ];
        environment = {
          HOME = home;
          PYTHONUNBUFFERED = "1";
        }
        // lib.mapAttrs (_: withoutSpecifiers) cfg.environment;
        unitConfig.RequiresMountsFor = lib.mkIf (cfg.model != null) quotedModel;
        # Each try reads the whole model. A start that succeeds resets the count.
        unitConfig.StartLimitBurst = 3;
        unitConfig.StartLimitIntervalSec = "infinity";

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
          ExecStartPost = [
            waitUntilReady
            "+${systemctl} reset-failed kyojin.service"
          ];
          EnvironmentFile = lib.mkIf (cfg.environmentFile != null) (withoutSpecifiers cfg.environmentFile);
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

          DevicePolicy = "closed";
          DeviceAllow = [
            "/dev/kfd rw"
            "char-drm rw"
          ];
          LimitMEMLOCK = "infinity";

          # The server fetches any image_url that a request has.
          IPAddressDeny = "any";
          IPAddressAllow = [ "localhost" ] ++ cfg.allowedAddresses;

          # Home directories are hidden, but for a model in one.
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
      }
    ];
  };
}
