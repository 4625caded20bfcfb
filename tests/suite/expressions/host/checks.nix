{ nixpkgs, smallCkPlan }:
builtins.mapAttrs
  (_: check: {
    inherit (check) drvPath;
    shows = check.shows or { };
  })
  (import ../../../host {
    inherit nixpkgs smallCkPlan;
    tool = "/rocm-scope";
  }).checks
