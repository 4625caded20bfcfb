# The options of `services.kyojin`, and the combinations that it refuses.
{ kyojin }:
{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) mkOption types;
  cfg = config.services.kyojin;
  inherit (config.hardware) rocm;

  hasStrixHalo = lib.elem "gfx1151" (import ../lib/binary-gpus.nix lib rocm.gpus).gpus;
  isLoopback = import ./is-loopback.nix cfg.address;
  isAbsolute = path: lib.match "/[^\n]+" path != null;
  modelGiB = builtins.ceil (cfg.modelSizeGB * 1.0e9 / (1024 * 1024 * 1024));
  ownedFlags = lib.filter (
    argument: lib.match "--(model|host|port)(=.*)?" argument != null
  ) cfg.extraArgs;
  secrets = lib.filter (
    name:
    lib.match "(.*_)?(API_?KEY|ACCESS_KEY|PASSWORD|SECRET|SECRET_KEY|TOKEN)" (lib.toUpper name) != null
  ) (lib.attrNames cfg.environment);
in
{
  imports = [ ./kyojin-units.nix ];

  options.services.kyojin = {
    enable = lib.mkEnableOption "Kyojin, an LLM server for AMD Strix Halo";
    package = mkOption {
      type = types.package;
      default =
        if rocm.hasScope && rocm.from == "binaries" && hasStrixHalo then rocm.programs.kyojin else kyojin;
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
      description = "The directory of the model pack, which the user `kyojin` must be able to read.";
    };
    modelSizeGB = mkOption {
      type = types.numbers.positive;
      default = 95;
      description = "The size of the pack. {option}`hardware.rocm.gpuMemoryGiB` is refused if it cannot hold that.";
    };
    address = mkOption {
      type = types.nonEmptyStr;
      default = "127.0.0.1";
      description = "The address to listen on.";
    };
    allowedAddresses = mkOption {
      type = types.listOf (
        types.strMatching "[0-9A-Fa-f.:]+(/[0-9]+)?|any|link-local|localhost|multicast"
      );
      default = [ ];
      example = [ "192.168.1.0/24" ];
      description = ''
        The addresses and networks, beside loopback, that the server may exchange packets with; `any` is all.
        It has no key, so each of them can use it. It fetches any image that a request names, so each can be reached through it.
      '';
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
      description = "More variables for the server. Every user can read them in the Nix store.";
    };
    environmentFile = mkOption {
      # Not a Nix path, which would copy it into the store.
      type = types.nullOr types.str;
      default = null;
      example = "/run/secrets/kyojin";
      description = "A file with lines of `NAME=value`, for secrets. Only root needs to be able to read it.";
    };
  };

  config = lib.mkIf cfg.enable {
    assertions = [
      {
        assertion = cfg.model != null && isAbsolute cfg.model;
        message = "services.kyojin.model must be the absolute path of a model pack's directory, such as \"/srv/models/qwen\".";
      }
      {
        assertion = rocm.hasScope -> hasStrixHalo;
        message = "Kyojin runs only on gfx1151, but hardware.rocm.gpus has ${toString rocm.gpus}.";
      }
      {
        assertion = !(cfg.openFirewall && isLoopback);
        message = "services.kyojin.openFirewall is of no use on the address ${cfg.address}. Set services.kyojin.address too.";
      }
      {
        assertion = isLoopback || cfg.allowedAddresses != [ ];
        message = ''services.kyojin listens on ${cfg.address}, but may reach only loopback. Name its clients, as in services.kyojin.allowedAddresses = [ "192.168.1.0/24" ].'';
      }
      {
        assertion = rocm.enable && rocm.gpuMemoryGiB != null -> rocm.gpuMemoryGiB >= modelGiB;
        message = "hardware.rocm.gpuMemoryGiB is ${toString rocm.gpuMemoryGiB}, but Kyojin's model alone takes ${toString modelGiB} GiB. Raise it, or set services.kyojin.modelSizeGB for a smaller pack.";
      }
      {
        assertion = secrets == [ ];
        message = "services.kyojin.environment has ${toString secrets}, which every user could read in the Nix store. Use services.kyojin.environmentFile.";
      }
      {
        assertion =
          cfg.environmentFile != null
          -> isAbsolute cfg.environmentFile && !lib.hasPrefix "${builtins.storeDir}/" cfg.environmentFile;
        message = "services.kyojin.environmentFile must be an absolute path outside the Nix store, such as \"/run/secrets/kyojin\".";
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
      lib.optional (import ./memory-settings.nix lib config == [ ])
        "By default the GPU addresses half of the system's memory, and Kyojin's models need about 100 GB. Set hardware.rocm.gpuMemoryGiB.";

    # Which servers there are is known only once the package is built.
    system.checks = [
      (pkgs.runCommandLocal "kyojin-has-server" { } ''
        if [[ ! -x ${cfg.package}/bin/kyojin-serve-${cfg.server} ]]; then
          echo "services.kyojin.server is ${cfg.server}, which this Kyojin does not have." >&2
          ${cfg.package}/bin/kyojin-serve
        fi
        touch "$out"
      '')
    ];
  };
}
