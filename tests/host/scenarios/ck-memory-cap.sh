# shellcheck shell=bash disable=SC2154 # run.py sets tests.
# Under a cap that kills a plain parallel build, the parts finish: also where they cannot read the
# cap, and with two of them at once. The plan has not heard of these objects, and expects too little.
set -euo pipefail

# A cgroup below this process's own.
if own=$(grep -oP '^\d+:memory:\K.*' /proc/self/cgroup); then
  group=/sys/fs/cgroup/memory$own/rocm-scope-$$ limit=memory.limit_in_bytes swap=memory.swappiness events=memory.oom_control
else
  group=/sys/fs/cgroup$(grep -oP '^0::\K.*' /proc/self/cgroup)/rocm-scope-$$ limit=memory.max swap=memory.swap.max events=memory.events
fi
log=$(mktemp)
trap 'status=$?; ((status == 0)) || tail -n 40 "$log"; rm "$log"; rmdir "$group" 2>/dev/null || true' EXIT
capAt() { cap_mib=$1 && echo $((cap_mib << 20)) >"$group/$limit"; }
if ! mkdir "$group" || ! capAt 640; then
  echo "No cgroup with a memory limit can be made here." >&2
  exit 77
fi
echo 0 >"$group/$swap" || true

# build PARTS ATTRIBUTE [OPTION…]
build() {
  local derivation
  derivation=$(nix-instantiate --quiet --expr "($tests.smallCk {
    flags = [ \"-DOPERATIONS=$operation\" ];
    memoryMiB = 8192;
    salt = \"$RANDOM$RANDOM\";
    changePlan = plan: { shares = { }; parts = builtins.genList (builtins.elemAt plan.parts) $1; };
  })$2" 2>/dev/null)
  (
    echo "$BASHPID" >"$group/cgroup.procs"
    exec nix-store --realise "$derivation" --cores 6 --max-jobs 2 "${@:3}"
  ) &>"$log"
}
# Only the objects are compiled under the cap, and not the toolchain.
nix-build --no-out-link --quiet --expr "($tests.smallCk { }).base.inputDerivation" &>"$log"

kills() { grep -oP '^oom_kill \K.*' "$group/$events"; }
plainBuildIsKilled() {
  local before
  before=$(kills)
  if build 1 .base; then
    echo "The plain build of $operation fitted into $cap_mib MiB, so this shows nothing." >&2
    exit 1
  fi
  (($(kills) > before))
}

operation=real
plainBuildIsKilled
build 1 .records
echo "Upstream's instances, cap hidden: $(grep -c 'retried alone' "$log" || true) compiles retried"
test "$(grep -c 'max_pool_bwd.*,gfx1151,true$' "$store$(tail -n 1 "$log")")" = 5

operation=hungry
capAt 1100
plainBuildIsKilled
for parts in 1 2; do
  build "$parts" "" --option extra-sandbox-paths /sys/fs/cgroup
  echo "$parts at once, cap visible: $(grep -c 'retried alone' "$log" || true) compiles retried"
  build "$parts" ""
  echo "$parts at once, cap hidden: $(grep -c 'retried alone' "$log") compiles retried"
  grep -q 'retried alone' "$log"
done
