# `<gpu>.shell`, entered as `nix develop` does: its inputs' hooks, its variables, and then its `shellHook`.
pkgs: programs:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) reaching;
  withoutGpu = lib.getExe (pkgs.callPackage ../../../pkgs/programs/fake-gpu { });
  sqlite = lib.getLib pkgs.sqlite;
in
{
  shell = reaching "dispatched" { shell = "gfx1201"; } (
    programs.shell.overrideAttrs {
      name = "check-shell";
      buildPhase = ''
        cat >session <<'EOF'
        set -e
        eval "$shellHook"
        cmake -S ${../../../templates/hip} -B build -G Ninja
        cmake --build build
        build/hello-hip
        hipcc ${../../../templates/hip/main.hip} -o hello
        ./hello
        EOF
        ${withoutGpu} --gpu gfx1036 --gpu gfx1201 --dispatches dispatches bash session
        test "$(grep -c '^1 gfx1201 .*take_roots' dispatches)" = 2
        test "$(grep -aho 'amdhsa--gfx[0-9a-f]*' hello build/hello-hip | sort -u)" = amdhsa--gfx1201

        # What hipcc links finds its other libraries too.
        echo 'extern "C" int sqlite3_libversion_number(); int main() { return !sqlite3_libversion_number(); }' >version.hip
        env -i "$(type -P hipcc)" --offload-arch=gfx1201 version.hip -L${sqlite}/lib -lsqlite3 -o version
        env -i LD_TRACE_LOADED_OBJECTS=1 ./version | grep 'libsqlite3.*=> ${sqlite}'
        touch $out
      '';
    }
  );
}
