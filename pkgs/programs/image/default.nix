# An image for Docker and Podman, with the files that a program needs to run. See docs/images.md.
{
  lib,
  dockerTools,
  cacert,
  patchelf,
  python3,
  runtimeShell,
  rocmPackages,
}:
package:
{
  # A program in its `bin`, with the arguments that it always gets.
  command,
  # Those that the user's replace.
  arguments ? [ ],
  port,
  variables ? { },
  # Whether it compiles kernels while it runs.
  compiles ? false,
}:
let
  inherit (import ../../../nix/lib/gpu-table.nix) genericOf;
  gpus = rocmPackages.clr.localGpuTargets;
  certificates = "${cacert}/etc/ssl/certs/ca-bundle.crt";
  wanted = {
    inherit compiles;
    inherit (rocmPackages) sdk;
    gpus = lib.genAttrs gpus genericOf;
    roots = [
      package
      certificates
    ];
  };
in
dockerTools.buildLayeredImage {
  name = lib.getName package;
  tag = lib.concatStringsSep "-" gpus;
  # The closure has the whole SDK, and through it two compilers.
  includeStorePaths = false;
  extraCommands = ''
    PATH=${lib.makeBinPath [ patchelf ]}:$PATH PYTHONPATH=${import ../../rocm-bin/kernel-packs} \
      ${python3.interpreter} -B ${./collect.py} ${lib.escapeShellArg (builtins.toJSON wanted)} .
    mkdir bin data tmp
    ln -s ${package}/bin/* bin
    # hipcc starts the compiler through it. The program's launcher has brought that shell.
    ln -s ${runtimeShell} bin/sh
  '';
  # The runtime's compiler needs a temporary directory, whichever user runs it.
  fakeRootCommands = "chmod 1777 data tmp";
  config = {
    Entrypoint = [ "${package}/bin/${lib.head command}" ] ++ lib.tail command;
    Cmd = arguments;
    Env = lib.mapAttrsToList (name: value: "${name}=${value}") (
      {
        HOME = "/data";
        PATH = "/bin";
        SSL_CERT_FILE = certificates;
      }
      // variables
    );
    ExposedPorts."${toString port}/tcp" = { };
    Volumes."/data" = { };
    WorkingDir = "/data";
  };
}
