{ flake }:
let
  of = kind: flake.${kind}.x86_64-linux;
  paths = builtins.mapAttrs (_: package: package.drvPath);
in
{
  packages = paths (of "packages");
  checks = paths (of "checks");
  shells = paths (of "devShells");
  formatter = (of "formatter").drvPath;
  app = (of "apps").default.program;
  apps = builtins.mapAttrs (_: app: app.program) (of "apps");
  template = builtins.readDir flake.templates.default.path;
  legacy = (of "legacyPackages").rocmPackages_10.gfx11.clr.drvPath;
  overlay = builtins.isFunction flake.overlays.default;
}
