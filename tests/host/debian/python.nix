# Debian's Python, which sees only the modules that a recipe asks for.
final: prev:
let
  inherit (prev) lib;
  sitePackages = "lib/python3/dist-packages";
  modules = lib.mapAttrs (
    name: packages: final.fromDebian "python3-${name}" packages { }
  ) (lib.importJSON ./packages.json).python;

  interpreterWith =
    packages:
    final.runCommand "python3" { meta.mainProgram = "python3"; } ''
      mkdir -p "$out/bin"
      cat >"$out/bin/python3" <<'EOF'
      #!${final.runtimeShell}
      ${lib.optionalString (
        packages != [ ]
      ) "export PYTHONPATH=${lib.makeSearchPath sitePackages packages}\${PYTHONPATH:+:$PYTHONPATH}"}
      exec /debian/usr/bin/python3 "$@"
      EOF
      chmod +x "$out/bin/python3"
      ln -s python3 "$out/bin/python"
    '';
in
{
  python3 = interpreterWith [ ] // {
    inherit sitePackages;
    interpreter = "${final.python3}/bin/python3";
    pkgs = final.python3Packages;
    withPackages = choose: interpreterWith (choose final.python3Packages);
  };
  python3Packages = lib.makeScope final.newScope (_: modules // { python = final.python3; });
}
