# With `hardware.rocm`, nixpkgs' `services.ollama` and `services.llama-cpp` run on the GPU.
{
  config,
  lib,
  options,
  ...
}:
let
  inherit (config.hardware) rocm;
  server =
    name: serviceConfig:
    lib.optionalAttrs (options.services ? ${name}) (
      lib.mkIf (rocm.hasScope && config.services.${name}.enable) {
        services.${name}.package = lib.mkDefault rocm.programs.${name};
        systemd.services.${name} = lib.mkMerge [
          (import ./gpu-unit.nix lib config)
          { inherit serviceConfig; }
        ];
      }
    );
in
{
  config = lib.mkMerge [
    # Its `char-kfd` is looked up when the unit is set up, and means nothing before the driver is loaded.
    (server "ollama" { DeviceAllow = [ "/dev/kfd rw" ]; })
    # ROCm reads /proc/cpuinfo, and ggml /proc/meminfo.
    (server "llama-cpp" { ProcSubset = lib.mkOverride 99 "all"; })
  ];
}
