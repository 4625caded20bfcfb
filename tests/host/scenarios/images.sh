# shellcheck shell=bash disable=SC2154 # run.py sets tests, root and store.
# skopeo and umoci unpack each image, and its entry point runs in that root alone, on fake GPUs.
# Only what stands in for nixpkgs' bash, Python and libc comes from outside.
set -euo pipefail
images=$(nix-build --no-out-link --quiet --expr "$tests.scenarios.images.builds")
work=$(mktemp --directory)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
python3 -c 'import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH14x", b"lo", 1))' # Loopback up.
real() { echo "$store$(readlink "$store$images/$1")"; }
mebibytes() { du --summarize --apparent-size --block-size=1M "$1" | cut -f 1; }

unpack() {
  mkdir "$work/$1"
  bwrap --ro-bind "$root" / --dev /dev --proc /proc --tmpfs /tmp --tmpfs /var/tmp --ro-bind "$(real "$1.tar.gz")" /tmp/image.tar.gz \
    --bind "$work/$1" /mnt --chdir /mnt --cap-add ALL bash -ec '
      skopeo --insecure-policy copy --quiet docker-archive:/tmp/image.tar.gz oci:/tmp/oci:latest
      umoci unpack --image /tmp/oci:latest bundle'
  rootfs=$work/$1/bundle/rootfs
  config=$work/$1/bundle/config.json
  echo "$1: $(mebibytes "$rootfs") MiB, of which $(mebibytes "$rootfs"/nix/store/*-rocm-sdk-*) are of the SDK" >&2
}
lacks() { if find "$rootfs" "$@" | grep . >&2; then echo "The image has those." >&2 && exit 1; fi; }

# As `docker run IMAGE ARGUMENT…`.
run() {
  local settings libraries=lib/x86_64-linux-gnu usr=$root/sealed/usr
  mapfile -t settings < <(python3 -c 'import json, sys; process = json.load(sys.stdin)["process"]; print(*process["env"], *process["args"], sep="\n")' <"$config")
  exec bwrap --bind "$rootfs" / --dev /dev --proc /proc --ro-bind "$root/sealed" /debian --ro-bind "$usr/lib64" /lib64 \
    --ro-bind "$usr/$libraries" "/usr/$libraries" --ro-bind "$usr/$libraries" "/$libraries" \
    --ro-bind "$(real gpus)" /gpus --ro-bind "$(real model.gguf)" /model.gguf \
    --chdir /data --die-with-parent --clearenv /debian/usr/bin/env FAKE_GPU=/gpus FAKE_GPU_DISPATCHES=/data/dispatches \
    LD_PRELOAD=/gpus/driver.so HSA_ENABLE_SDMA=0 HSA_DISABLE_IMAGE=1 "${settings[@]}" "$@"
}
ask() { curl --silent --fail --noproxy '*' --retry 60 --retry-all-errors --retry-delay 1 "$@" || { cat "$work/log" >&2 && exit 1; }; }

echo "The whole SDK: $(mebibytes "$(real sdk)") MiB" >&2

unpack llama-cpp
lacks -name '*.h' -o -name '*.a' -o -name 'clang*' -o -name '*-gcc' -o -name 'librocrand*' -o -name 'rand_lib*'
test -f "$(echo "$rootfs"/nix/store/*/sdk/.kpack/solver_lib_gfx1151.kpack)"
run --model /model.gguf --gpu-layers 99 &>"$work/log" &
ask http://127.0.0.1:8080/completion --json '{"prompt": "A prompt that is long enough for rocBLAS", "n_predict": 2}' | grep -q '"tokens_predicted":2'
grep -q '^1 gfx1151 Cijk_' "$rootfs/data/dispatches"

unpack ollama
run &>"$work/log" &
ask http://127.0.0.1:11434/api/version | grep -q version

unpack kyojin
(run -c 'import exllamav3.modules.gr_fn.gr_mix_hip as kernel; kernel.launch()') &>"$work/log" || true
grep -q 'gr_mix$' "$rootfs/data/dispatches" || { cat "$work/log" >&2 && exit 1; }
lacks -name 'librocblas*'

unpack one-of-two
lacks -path '*/sdk/*gfx1151*'
test -n "$(find "$rootfs" -path '*/rocblas/library/gfx1201/*')"
