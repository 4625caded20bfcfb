# shellcheck shell=bash
# all.sh UNITS: runs below systemd. UNITS has a folder for each system of systems.nix.
set -euo pipefail
units=$1
trap '(($? == 0)) || journalctl --no-pager --lines 30' EXIT

state() { systemctl show --value --property "${2:-ActiveState}" "$1"; }
is() { test "$(state "$1")" = "$2"; }
eventually() {
  for _ in {1..600}; do
    if "$@"; then return; fi
    sleep 0.1
  done
  return 1
}

# As `nixos-rebuild switch` does: it stops the changed units that allow that, loads the new ones, and waits for the targets.
switchTo() {
  local unit live=/etc/systemd/system
  for unit in "$live"/*.service; do
    [[ -e $unit ]] || continue
    if cmp --silent "$unit" "$units/$1/${unit##*/}" || grep -qsx X-RestartIfChanged=false "$units/$1/${unit##*/}"; then continue; fi
    systemctl stop "${unit##*/}"
  done
  systemctl reset-failed
  rm -rf "${live:?}"/*
  if [[ -d $units/$1 ]]; then cp -r "$units/$1"/. "$live"; fi
  systemctl daemon-reload
  timeout 20 systemctl start sysinit.target multi-user.target
}

set -x
# shellcheck source=tests/host/scenarios/systemd/opt-rocm.sh
source /scenarios/systemd/opt-rocm.sh
# shellcheck source=tests/host/scenarios/systemd/kyojin.sh
source /scenarios/systemd/kyojin.sh
# shellcheck source=tests/host/scenarios/systemd/servers.sh
source /scenarios/systemd/servers.sh
set +x
echo 'all passed'
