# NixOS systems with the flake's module, for scenarios/systemd.sh: a directory with the module's units for each.
pkgs: standIn: kyojin: programs:
let
  inherit (pkgs) lib;
  # The system's other services evaluate only with the whole of nixpkgs. None of them is built.
  nixpkgs = import pkgs.path {
    inherit (pkgs.stdenv.hostPlatform) system;
    config = { };
    overlays = [ (import ../../nix/overlay.nix) ];
  };
  withoutGpu = pkgs.callPackage ../../pkgs/programs/fake-gpu { };
  # Without `exec`, the main process dies of systemd's signal, as the server would.
  onFakeGpu = pkgs.writeShellScriptBin "kyojin-serve-qwen" ''
    ${lib.getExe withoutGpu} --gpu gfx1151 --dispatches "$HOME/dispatches" ${lib.getExe kyojin.older} "$@"
  '';
  asBuilt = program: program // { override = _: program; };
  configOf =
    module:
    (import ../suite/support/nixos.nix pkgs.path [
      (import ../../nix/nixos { kyojin = onFakeGpu; })
      module
      {
        _module.args.pkgs = lib.mkForce (
          nixpkgs
          // lib.getAttrs [
            "coreutils"
            "curl"
            "gnugrep"
            "runCommand"
            "runCommandLocal"
            "writeShellScript"
            "writeText"
          ] pkgs
          // lib.genAttrs [ "findutils" "gnused" ] (_: pkgs.coreutils)
          // {
            rocmPackages_10-bin = standIn.sound;
            # The module leaves these as they are, since they are on this flake's ROCm already.
            llama-cpp = asBuilt programs.llama-cpp;
            ollama-rocm = asBuilt programs.ollama;
          }
        );
        systemd.package =
          pkgs.runCommand "systemd" { } "mkdir -p $out/bin; ln -s /debian/usr/bin/systemctl $out/bin"
          // lib.filterAttrs (name: _: lib.hasPrefix "with" name) nixpkgs.systemd.passthru;
        # The locales and the time zones, which Debian has elsewhere.
        systemd.globalEnvironment = lib.mkForce { };
      }
    ]).config;

  unitsOf =
    names: module:
    let
      install = name: unit: ''
        cp ${unit.unit}/${name} .
        for target in ${toString unit.wantedBy}; do mkdir -p $target.wants && ln -s ../${name} $target.wants; done
      '';
    in
    pkgs.runCommand "units" { } ''
      mkdir $out && cd $out
      ${lib.concatStrings (
        lib.mapAttrsToList install (lib.getAttrs names (configOf module).systemd.units)
      )}
    '';

  kyojinWith =
    settings:
    unitsOf [ "kyojin.service" "kyojin-start.service" ] {
      services.kyojin = settings // {
        enable = true;
        model = "/home/owner/a model";
        environmentFile = "/run/100% secret";
        extraArgs = [
          "--model-id"
          "100% $HOME \"two words\" ; 'x'"
        ];
      };
    };
  optRocmFor =
    gpu:
    unitsOf [ "opt-rocm.service" ] {
      hardware.rocm = {
        enable = true;
        gpus = [ gpu ];
        optRocm.enable = true;
      };
    };
in
{
  units = pkgs.linkFarm "systems" {
    kyojin = kyojinWith { };
    kyojin-in-a-network = kyojinWith {
      address = "0.0.0.0";
      allowedAddresses = [ "192.0.2.1" ];
    };
    servers = unitsOf [ "llama-cpp.service" "ollama.service" ] {
      hardware.rocm = {
        enable = true;
        gpus = [
          "gfx1036"
          "gfx1151"
        ];
      };
      services.llama-cpp = {
        enable = true;
        settings.model = "${programs.llama-cpp.selftest.models.f16}";
      };
      services.ollama.enable = true;
    };
    without-gpu = withoutGpu;
    template = pkgs.callPackage ../../templates/hip/package.nix {
      rocm-sdk = standIn.sound.gfx1151.sdk;
    };
    opt-rocm = optRocmFor "gfx1151";
    opt-rocm-later = optRocmFor "gfx1100";
  };

  # What `nixos-rebuild` builds to see that this Kyojin has that server.
  serverCheck =
    server:
    lib.findFirst (check: check.name == "kyojin-has-server") null
      (configOf {
        services.kyojin = {
          inherit server;
          enable = true;
          package = kyojin.older;
        };
      }).system.checks;
}
