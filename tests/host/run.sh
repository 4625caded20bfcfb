# shellcheck shell=bash
# Runs inside the Debian root: runs the named checks, or all, and prints what became of each.
# A check is a derivation, or a script in scenarios/ where it needs more than one Nix build.
set -euo pipefail
export NIX_REMOTE=local NIX_CONFIG='substituters =
build-users-group =
builders =
sandbox = false
max-jobs = 1
cores = 0'

rm -rf /tmp/small-ck-plan
cp -r tests/host/small-ck/plan /tmp/small-ck-plan
rocm-scope generate --scope /tmp/small-ck-plan >/dev/null

if (($# == 0)); then
  mapfile -t checks < <(
    nix-instantiate --eval --raw --expr 'builtins.concatStringsSep "\n" (builtins.attrNames (import ./tests/host).checks) + "\n"'
    basename --suffix=.sh tests/host/scenarios/*.sh
  )
  set -- "${checks[@]}"
fi

run() {
  if [[ -f tests/host/scenarios/$1.sh ]]; then
    bash "tests/host/scenarios/$1.sh"
  else
    nix-build tests/host --attr "checks.$1" --no-out-link --quiet --no-build-output --log-lines "${LOG_LINES:-40}" >/dev/null
  fi
}

failed=0
for check; do
  run "$check" && status=0 || status=$?
  case $status in
    0) echo "passed: $check" ;;
    77) echo "skipped: $check" ;;
    *) echo "FAILED: $check" && failed=1 ;;
  esac
done
exit "$failed"
