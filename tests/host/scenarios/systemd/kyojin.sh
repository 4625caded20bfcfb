# shellcheck shell=bash
# services.kyojin, around the small Kyojin on a fake GPU.

ask() { curl --silent --fail --noproxy '*' "http://127.0.0.1:8000/$1"; }
model='/home/owner/a model'
mkdir -p "$model" /home/neighbour
touch "$model"/{config.json,slow}
install -m 600 <(echo HF_TOKEN=hidden) '/run/100% secret'
# No driver has these numbers, so a node that the unit may open answers that there is no such device.
# bwrap has mounted the folder with `nodev`.
python3 -c 'import ctypes; MS_REMOUNT, MS_BIND = 32, 4096; assert ctypes.CDLL(None).mount(None, b"/dev", None, MS_REMOUNT | MS_BIND, None) == 0'
mknod -m 666 /dev/kfd c 60 0
mknod -m 666 /dev/other c 60 1
# Two more addresses of this network namespace, which are not loopback's.
python3 - <<'EOF'
import fcntl, socket, struct
SIOCSIFADDR = 0x8916
for number in (1, 2):
    fcntl.ioctl(socket.socket(), SIOCSIFADDR, struct.pack("16sH2x4B16x", b"lo:%d" % number, socket.AF_INET, 192, 0, 2, number))
EOF

# The switch returns while the model loads, and a unit that needs the server waits.
switchTo kyojin
eventually journalctl --quiet --unit kyojin --grep 'Loading the model'
systemd-run --no-block --unit client -p Requires=kyojin.service -p After=kyojin.service --remain-after-exit true
sleep 1
is kyojin activating
is client inactive
rm "$model/slow"
eventually is client active
is kyojin active
systemctl stop client

grep -x '0 gfx1151 gr_mix' /var/lib/kyojin/dispatches
ls /var/lib/kyojin/.cache/exllamav3/*.hsaco
# shellcheck disable=SC2016 # Nothing may expand it.
test "$(ask arguments)" = '["--model", "/home/owner/a model", "--host", "127.0.0.1", "--port", "8000", "--model-id", "100% $HOME \"two words\" ; '"'x'"'"]'
test "$(ask variable/HF_TOKEN)" = '"hidden"'
test "$(ask open/dev/kfd)" = '"No such device or address"'
test "$(ask open/dev/other)" = '"Operation not permitted"'
test "$(ask open/var/file)" = '"Read-only file system"'
test "$(ask list/home)" = '["owner"]'
test "$(ask send/127.0.0.1) $(ask send/192.0.2.1)" = '1 "Operation not permitted"'

# The same system again leaves the server alone, and a changed one restarts it.
first=$(state kyojin MainPID)
switchTo kyojin
test "$(state kyojin MainPID)" = "$first"
touch "$model/slow"
switchTo kyojin-in-a-network
eventually is kyojin activating
rm "$model/slow"
eventually is kyojin active
test "$(ask send/192.0.2.1) $(ask send/192.0.2.2)" = '1 "Operation not permitted"'

# Starts that succeed do not count towards the limit.
for _ in 1 2 3 4; do systemctl restart kyojin; done
systemctl stop kyojin
test "$(state kyojin Result)" = success
test -z "$(find /proc -maxdepth 1 -user kyojin)"

# Three that fail end it, until the system changes.
rm "$model/config.json"
mkdir /run/systemd/system/kyojin.service.d
printf '[Service]\nRestartSec=100ms\n' >/run/systemd/system/kyojin.service.d/sooner.conf
systemctl daemon-reload
systemctl start --no-block kyojin
eventually journalctl --quiet --unit kyojin --grep 'Start request repeated too quickly'
is kyojin failed
test "$(journalctl --output cat --unit kyojin | grep -c ^FileNotFoundError)" = 3
touch "$model/config.json"
switchTo kyojin
eventually is kyojin active
switchTo nothing
is kyojin inactive
