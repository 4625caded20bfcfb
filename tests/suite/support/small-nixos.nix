# `modules`, with only the options of NixOS that ours use. A whole system takes a hundred times as long.
pkgs: modules:
let
  inherit (pkgs) lib;
  inherit (lib) types;
  option = type: default: lib.mkOption { inherit type default; };
  list = option (types.listOf types.raw) [ ];
  set = option (types.lazyAttrsOf types.anything) { };
  unit = types.submodule {
    freeformType = types.lazyAttrsOf types.anything;
    options = {
      after = list;
      wants = list;
      # Lists are joined, and a word stands for a list of one.
      serviceConfig = option (types.attrsOf
        (import (pkgs.path + "/nixos/lib/systemd-unit-options.nix") {
          inherit lib;
          systemdUtils = { };
        }).unitOption
      ) { };
    };
  };

  base =
    { config, ... }:
    let
      own =
        if config.nixpkgs.hostPlatform == null then
          pkgs.appendOverlays config.nixpkgs.overlays
        else
          import pkgs.path { localSystem = config.nixpkgs.hostPlatform; };
    in
    {
      options = {
        assertions = list;
        boot.extraModprobeConfig = option types.lines "";
        boot.kernelModules = list;
        boot.kernelPackages = option types.raw pkgs.linuxPackages_latest;
        boot.kernelParams = list;
        environment.systemPackages = list;
        environment.variables = set;
        hardware.amdgpu.opencl.enable = option types.bool false;
        hardware.enableRedistributableFirmware = option types.bool false;
        hardware.graphics = set;
        meta = set;
        networking.firewall.allowedTCPPorts = list;
        nixpkgs.hostPlatform = option (types.nullOr types.str) null;
        nixpkgs.overlays = list;
        system.checks = list;
        systemd.package = option types.raw pkgs.systemd;
        systemd.services = option (types.attrsOf unit) { };
        systemd.tmpfiles.rules = list;
        users = set;
        warnings = list;
      };
      config._module.args = {
        pkgs = own;
        utils = import (pkgs.path + "/nixos/lib/utils.nix") {
          inherit config lib;
          pkgs = own;
        };
      };
    };
  system = lib.evalModules { modules = [ base ] ++ modules; };
in
system // { inherit (system._module.args) pkgs; }
