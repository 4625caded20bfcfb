# Debian's programs under nixpkgs' names, with nixpkgs' own setup hooks.
final: prev:
let
  inherit (prev) lib;
  hookOf = package: prev.path + "/pkgs/by-name/${package}/setup-hook.sh";
  tool =
    name: programs: attrs:
    final.stdenvNoCC.mkDerivation (
      {
        pname = name;
        version = "debian";
        dontUnpack = true;
        installPhase = ''
          mkdir -p "$out/bin"
          ln -s ${toString (map (program: "/debian/usr/bin/${program}") programs)} "$out/bin"
        '';
        meta.mainProgram = lib.head programs;
      }
      // attrs
    );
  plain =
    lib.mapAttrs (name: entry: tool name entry.programs { })
      (lib.importJSON ./packages.json).tools;
in
plain
// {
  ninja = tool "ninja" [ "ninja" ] { setupHook = hookOf "ni/ninja"; };
  # The wrapper links to its `share`.
  pkg-config-unwrapped = tool "pkg-config" [ "pkg-config" ] { preFixup = "mkdir $out/share"; };
  # Debian's starts a daemon from /usr/bin. No image here needs an owner.
  fakeroot = final.writeShellScriptBin "fakeroot" ''exec "$@"'';
  pigz = final.writeShellScriptBin "pigz" "exec gzip --fast";
  # nixpkgs' own lints the script first.
  dockerTools = prev.dockerTools.override {
    writePython3 =
      name: _: file:
      final.writeShellScript name ''exec ${final.python3.interpreter} ${file} "$@"'';
  };
  patchelfUnstable = plain.patchelf;
  # A copy, since cmake searches the prefix that it is installed in.
  cmake = tool "cmake" [ "cmake" ] {
    installPhase = ''
      mkdir -p "$out"/{bin,share}
      cp /debian/usr/bin/{cmake,cpack,ctest} "$out/bin"
      cp -r /debian/usr/share/cmake-* "$out/share"
      # nixpkgs' cmake knows the C library's place.
      cat >>"$(echo "$out"/share/cmake-*/Modules/Platform/UnixPaths.cmake)" <<EOF
      list(APPEND CMAKE_SYSTEM_INCLUDE_PATH ${final.glibc.dev}/include)
      list(APPEND CMAKE_SYSTEM_LIBRARY_PATH ${final.glibc}/lib)
      EOF
    '';
    dontPatchShebangs = true;
    # Only nixpkgs' patched cmake reads the variable that its hook sets.
    setupHook = builtins.toFile "cmake-hook" (
      lib.replaceStrings [ "NIXPKGS_CMAKE_PREFIX_PATH" ] [ "CMAKE_PREFIX_PATH" ] (
        lib.readFile (hookOf "cm/cmake")
      )
    );
  };
}
