# shellcheck shell=bash disable=SC2154 # all.sh sets units.
# nixpkgs' services.llama-cpp and services.ollama under hardware.rocm, on fake GPUs. kyojin.sh has made /dev/kfd.

# The units' machine has these GPUs from their next start.
plugIn() {
  local gpu options=()
  for gpu; do options+=(--gpu "$gpu"); done
  rm -rf /run/gpus
  # shellcheck disable=SC2016 # It is for the inner shell.
  "$units/without-gpu/bin/without-gpu" "${options[@]}" sh -c \
    'cp -r $FAKE_GPU /run/gpus && chmod 755 /run/gpus && env | grep -E "^(HSA_|LD_PRELOAD)" >/run/gpus/variables'
  echo FAKE_GPU=/run/gpus >>/run/gpus/variables
}
generate() {
  curl --silent --fail --noproxy '*' --output /dev/null http://127.0.0.1:8080/completion --json '{"prompt": "Hello", "n_predict": 2}'
}
dispatchesTo() { test "$(cut -d ' ' -f 1,2 "/var/lib/$1/dispatches" | sort -u)" = "$2"; }

chown root:render /dev/kfd
chmod 660 /dev/kfd
for server in llama-cpp ollama; do
  mkdir /run/systemd/system/$server.service.d
  cat >/run/systemd/system/$server.service.d/fake.conf <<EOF
[Service]
EnvironmentFile=/run/gpus/variables
Environment=FAKE_GPU_DISPATCHES=/var/lib/$server/dispatches
# The node has no driver, so that is what one hears who may open it.
ExecStartPost=/usr/bin/bash -c "/usr/bin/env -i /usr/bin/cat /dev/kfd |& /usr/bin/grep 'No such device'"
EOF
done
# This ollama has only a CPU backend, so another program shows that HIP works in its sandbox.
echo "ExecStartPost=/usr/bin/env ROCR_VISIBLE_DEVICES=1 $units/template/bin/hello-hip" >>/run/systemd/system/ollama.service.d/fake.conf

plugIn gfx1036 gfx1151
switchTo servers
eventually generate
dispatchesTo llama-cpp '1 gfx1151'
eventually curl --silent --fail --noproxy '*' http://127.0.0.1:11434/api/version
grep -z '^ROCR_VISIBLE_DEVICES=1$' "/proc/$(state ollama MainPID)/environ"
dispatchesTo ollama '1 gfx1151'
state llama-cpp After | grep modprobe@amdgpu

# After a reboot the order is another.
rm /var/lib/llama-cpp/dispatches
plugIn gfx1151 gfx1036
systemctl restart llama-cpp
eventually generate
dispatchesTo llama-cpp '0 gfx1151'

# Without its GPU it does not serve from the CPU.
plugIn gfx1036
systemctl restart llama-cpp || true
eventually journalctl --quiet --unit llama-cpp --grep 'This machine has gfx1036'
if generate; then exit 1; fi
switchTo nothing
