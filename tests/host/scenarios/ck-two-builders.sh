# shellcheck shell=bash
# Nix spreads the parts over two builders, each with a store of its own, and builds nothing itself.
set -euo pipefail

machines=$(mktemp --directory)
trap 'status=$?; ((status == 0)) || tail -n 40 "$machines/log"; rm -rf "$machines"' EXIT
package="(import ./tests/host).smallCk { flags = [ \"-DOPERATIONS=conv2d_fwd;mha\" ]; salt = \"$RANDOM$RANDOM\"; }"

# A store in another place builds in a sandbox, which must be shown the host's tools.
export NIX_CONFIG="$NIX_CONFIG
sandbox = true
sandbox-paths = /usr /bin /lib /lib64 /etc/alternatives"
result=$(nix-build --expr "$package" --no-out-link --max-jobs 0 --builders \
  "$machines/one - - 1 1 big-parallel; $machines/two - - 1 1 big-parallel" 2>"$machines/log")

for machine in one two; do
  grep -E "^building '.*-part-[0-9]+-.*\.drv' on '.*$machines/$machine" "$machines/log"
done
test "$(ar t "$result/lib/libdevice_mha_operations.a" | wc -l)" = 6
