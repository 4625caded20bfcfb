# shellcheck shell=bash
# Nix spreads the parts over two builders, each with a store of its own, and builds nothing itself.
set -euo pipefail

machines=$(mktemp --directory)
trap 'status=$?; ((status == 0)) || tail -n 40 "$machines/log"; rm -rf "$machines"' EXIT
package="(import ./tests/host).smallCk { flags = [ \"-DOPERATIONS=conv2d_fwd;mha\" ]; salt = \"$RANDOM$RANDOM\"; }"

# For `localhost`, Nix runs the remote program itself and needs no ssh. Each one sees an empty /nix.
builders=
for machine in one two; do
  mkdir "$machines/$machine.nix"
  cat >"$machines/$machine" <<SCRIPT
#!/bin/sh
exec bwrap --dev-bind / / --bind "\$0.nix" /nix nix-store "\$@"
SCRIPT
  chmod +x "$machines/$machine"
  builders+="ssh://localhost?remote-program=$machines/$machine - - 1 1 big-parallel;"
done
result=$(nix-build --expr "$package" --no-out-link --max-jobs 0 --builders "$builders" 2>"$machines/log")

for machine in one two; do
  ls -d "$machines/$machine.nix"/store/*-part-[0-9]*/
done
test "$(ar t "$result/lib/libdevice_mha_operations.a" | wc -l)" = 6
