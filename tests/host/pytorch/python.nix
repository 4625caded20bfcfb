# Debian's interpreter in the shape of nixpkgs', with nixpkgs' own package set, hooks and `withPackages`.
# As on NixOS, its loader looks in no directory of the system.
{
  lib,
  path,
  stdenv,
  callPackage,
  config,
  makeScopeWithSplicing',
  self,
  packageOverrides ? _: _: { },
}:
let
  version = "3.14";
  name = "python${version}";
  sitePackages = "lib/${name}/site-packages";
  machinery = path + "/pkgs/development/interpreters/python";
in
stdenv.mkDerivation {
  pname = "python3";
  inherit version;
  dontUnpack = true;
  installPhase = ''
    mkdir -p $out/{bin,include,libexec,${sitePackages}}
    cp /debian/usr/bin/${name} $out/bin
    ln -s ${name} $out/bin/python3
    ln -s ${name} $out/bin/python
    cp -rp /debian/usr/lib/${name} $out/lib
    cp /debian/usr/lib/x86_64-linux-gnu/lib${name}.so.1.0 $out/lib
    ln -s lib${name}.so.1.0 $out/lib/lib${name}.so
    cp -r /debian-whole/usr/include/{,x86_64-linux-gnu/}${name} $out/include

    # Debian's Python knows only dist-packages, and has an install scheme of its own.
    cp --remove-destination ${machinery + "/sitecustomize.py"} $out/lib/${name}/sitecustomize.py
    chmod u+w $out/lib/${name}/sitecustomize.py
    echo 'site.addsitedir(sys.prefix + "/${sitePackages}")' >>$out/lib/${name}/sitecustomize.py
    echo '_get_preferred_schemes = lambda: dict.fromkeys(["prefix", "home", "user"], "posix_prefix")' \
      >>$out/lib/${name}/sysconfig/__init__.py

    system=/usr/lib/x86_64-linux-gnu
    sed 's#/lib/x86_64-linux-gnu/#/lib/not-on-nixos-xxx/#g' $system/ld-linux-x86-64.so.2 >$out/libexec/ld.so
    chmod +x $out/libexec/ld.so
    for library in c.so.6 m.so.6 dl.so.2 pthread.so.0 rt.so.1 util.so.1 resolv.so.2 \
      $(readelf -d $out/bin/${name} $out/lib/${name}/lib-dynload/*.so | sed -n 's/.*NEEDED.*\[lib\(.*\)\]/\1/p'); do
      ln -sf $system/lib$library $out/libexec
    done
    # A library with a DT_RUNPATH does not search the program's folder, so the C library's parts are loaded beforehand.
    patchelf --add-needed libdl.so.2 --add-needed libpthread.so.0 --add-needed librt.so.1 \
      --add-needed libutil.so.1 $out/bin/${name}
    patchelf --set-interpreter $out/libexec/ld.so --force-rpath --set-rpath $out/libexec $out/bin/${name}
  '';
  dontPatchELF = true;
  dontPatchShebangs = true;
  dontStrip = true;
  dontCheckForBrokenSymlinks = true;
  setupHook = callPackage (machinery + "/setup-hook.nix") { } sitePackages;

  passthru =
    import (machinery + "/passthrufun.nix")
      {
        inherit
          lib
          stdenv
          callPackage
          config
          makeScopeWithSplicing'
          ;
        pythonPackagesExtensions = [ ];
      }
      (
        {
          inherit self packageOverrides sitePackages;
          implementation = "cpython";
          libPrefix = name;
          executable = name;
          pythonVersion = version;
          sourceVersion = {
            major = lib.versions.major version;
            minor = lib.versions.minor version;
          };
          hasDistutilsCxxPatch = false;
        }
        // lib.genAttrs (map (splice: "pythonOn${splice}") [
          "BuildForBuild"
          "BuildForHost"
          "BuildForTarget"
          "HostForHost"
          "TargetForTarget"
        ]) (_: self)
      );
  meta.platforms = lib.platforms.linux;
}
