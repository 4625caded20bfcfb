# shellcheck shell=bash disable=SC2154 # run.py sets tests and store.
# Nix spreads the parts over two builders, each with a store of its own, and builds nothing itself.
set -euo pipefail

machines=$(mktemp --directory)
trap 'status=$?; ((status == 0)) || tail -n 40 "$machines/log"; rm -rf "$machines"' EXIT
package="$tests.smallCk { flags = [ \"-DOPERATIONS=conv2d_fwd;mha\" ]; salt = \"$RANDOM$RANDOM\"; }"

# What the parts need is built here, and copied to the builders.
nix-build --no-out-link --quiet --expr "($package).base.inputDerivation" &>"$machines/log"
builders="$machines/one - - 1 1 big-parallel; $machines/two - - 1 1 big-parallel"
result=$(nix-build --expr "$package" --no-out-link --max-jobs 0 --builders "$builders" 2>"$machines/log")

for machine in one two; do
  ls -d "$machines/$machine"/nix/store/*-part-[0-9]*/
done
test "$(ar t "$store$result/lib/libdevice_mha_operations.a" | wc -l)" = 6
