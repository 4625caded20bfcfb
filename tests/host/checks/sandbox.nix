# The other checks mean something only if a build sees nothing but its inputs.
pkgs: rocm:
let
  inherit (import ./lib.nix pkgs) checkWith;
  probes = ''
    echo 'int main() {}' >main.cpp
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(probe CXX)' 'find_path(header sqlite3.h)' \
      'find_library(library sqlite3)' 'find_program(program perl)' >CMakeLists.txt
    cmake -B build >/dev/null
    {
      sed -n 's#^\(header\|library\|program\):[A-Z]*=/.*#\1#p' build/CMakeCache.txt
      if $CXX main.cpp -lsqlite3; then echo link; fi
      if pkg-config --exists sqlite3; then echo pkg-config; fi
      if python3 -c 'import yaml'; then echo module; fi
    } 2>/dev/null | xargs >seen
    cat seen
  '';
  seeing =
    stdenv: name: inputs: expected:
    (checkWith stdenv name [ pkgs.cmake pkgs.pkg-config ] ''
      test ! -e /usr/bin/env -a ! -e /usr/include
      ${probes}
      test "$(cat seen)" = '${expected}'
    '').overrideAttrs
      { buildInputs = inputs; };
  declared = [
    pkgs.perl
    pkgs.sqlite
    (pkgs.python3.withPackages (python: [ python.pyyaml ]))
  ];
  all = "header library program link pkg-config module";
in
{
  sandbox-hides-from-gcc = seeing pkgs.stdenv "gcc-sees-nothing" [ pkgs.python3 ] "";
  sandbox-hides-from-clang = seeing rocm.stdenv "clang-sees-nothing" [ pkgs.python3 ] "";
  sandbox-shows-to-gcc = seeing pkgs.stdenv "gcc-sees-inputs" declared all;
  sandbox-shows-to-clang = seeing rocm.stdenv "clang-sees-inputs" declared all;
}
