# What the unit of a server needs to find the GPU, at a boot too.
lib: config: {
  wants = [ "modprobe@amdgpu.service" ];
  after = [ "modprobe@amdgpu.service" ];
  # `environment.variables` reaches only login shells.
  environment = lib.mapAttrs (_: lib.mkDefault) (
    lib.intersectAttrs {
      CUDA_VISIBLE_DEVICES = null;
      HIP_VISIBLE_DEVICES = null;
      ROCR_VISIBLE_DEVICES = null;
    } config.environment.variables
  );
  serviceConfig = {
    # Only root can open the devices until udev has seen them.
    ExecStartPre = [ "-+${config.systemd.package}/bin/udevadm settle --timeout=30" ];
    SupplementaryGroups = [ "render" ];
  };
}
