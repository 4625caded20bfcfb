# shellcheck shell=bash disable=SC2154 # run.py sets tests, root and store.
# Debian's systemd runs the module's units, as the first process of namespaces and a cgroup of its own.
# systemd/ has what is tried there.
set -euo pipefail
units=$(nix-build --no-out-link --quiet --expr "$tests.scenarios.systemd.builds")

hierarchy=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET || true)
group=$hierarchy$(grep -oP '^0::\K.*' /proc/self/cgroup || true)/rocm-scope-$$
if [[ -z $hierarchy ]] || ! mkdir "$group"; then
  echo "No cgroup of version 2 can be made here." >&2
  exit 77
fi
work=$(mktemp --directory)
trap 'find "$group" -depth -type d -delete; rm -rf "$work"' EXIT

# Nothing of Debian's boot runs but the journal.
cp -a "$root/etc" "$work"
rm -r "$work"/etc/systemd/system
mkdir "$work"/etc/systemd/system
echo 'kyojin:x:990:990::/var/lib/kyojin:/bin/false' >>"$work/etc/passwd"
printf '%s\n' kyojin:x:990: render:x:989: >>"$work/etc/group"
echo 0123456789abcdef0123456789abcdef >"$work/etc/machine-id"
mkdir "$work/boot"
cp "$root"/usr/lib/systemd/system/{systemd-journald.{service,socket},systemd-journald-dev-log.socket,{exit,shutdown,umount,final}.target,systemd-exit.service} "$work/boot"
for target in sysinit basic multi-user; do printf '[Unit]\nDescription=%s\n' $target >"$work/boot/$target.target"; done
cat >"$work/boot/check.service" <<EOF
[Unit]
Wants=systemd-journald.service
After=systemd-journald.service
SuccessAction=exit-force
FailureAction=exit-force
[Service]
Type=oneshot
ExecStart=/usr/bin/bash /scenarios/systemd/all.sh $units
StandardOutput=append:/result/log
EOF

mkdir "$work/result"
debian=(--ro-bind "$root/usr" /usr)
for folder in bin lib lib64 sbin; do debian+=(--symlink "usr/$folder" "/$folder"); done
(
  echo "$BASHPID" >"$group/cgroup.procs"
  exec timeout --signal KILL 300 bwrap "${debian[@]}" --bind "$work/etc" /etc --bind "$work/result" /result \
    --ro-bind "$work/boot" /usr/lib/systemd/system --tmpfs /usr/lib/systemd/system-generators \
    --ro-bind "$store/nix" /nix --ro-bind "$root/sealed" /debian --ro-bind "$root" /debian-whole --ro-bind "$(dirname "$0")" /scenarios \
    --dev /dev --proc /proc --tmpfs /run --tmpfs /tmp --tmpfs /var --dir /var/tmp --tmpfs /home --tmpfs /opt \
    --dir /root --ro-bind /sys /sys --bind "$group" /sys/fs/cgroup \
    --unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup --as-pid-1 --die-with-parent --cap-add ALL \
    --clearenv --setenv container bwrap /usr/lib/systemd/systemd --unit check.service
) || true
grep -qx 'all passed' "$work/result/log" || { tail -n 60 "$work/result/log" >&2 && exit 1; }
