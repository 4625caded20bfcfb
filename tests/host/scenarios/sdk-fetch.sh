# shellcheck shell=bash disable=SC2154 # run.py sets tests.
# The tool pins, fetches and uses an SDK of Debian's real toolchain, served on loopback.
set -euo pipefail
if (($# == 0)); then
  archives=$(nix-build --no-out-link --quiet --expr "$tests.scenarios.sdk-fetch.builds")
  exec bash "$(dirname "$0")/../debian/enter.sh" "$0" "$archives"
fi

archives=$1
work=$(mktemp --directory)
python3 -m http.server --bind 127.0.0.1 --directory "$archives" 8151 &>/dev/null &
trap 'kill $!; rm -rf "$work"' EXIT
export XDG_CACHE_HOME="$work/a cache"
template=$PWD/templates/hip
cd "$work"
until (: </dev/tcp/127.0.0.1/8151) 2>/dev/null; do sleep 0.1; done

url=http://127.0.0.1:8151
wheel=10.1.0-py3-none-linux_x86_64.whl
mkdir -p pkgs/rocm
for files in \
  "\"url\": \"$url/rocm_sdk_core-$wheel\", \"extra_files\": [{\"url\": \"$url/rocm_sdk_devel-$wheel\"}]" \
  "\"url\": \"$url/therock-dist-linux-gfx1151-10.1.0.tar.gz\""; do
  echo "{\"format\": 1, \"pins\": {\"rocm-sdk\": {\"kind\": \"url\", \"version\": \"10.1.0\", \"target\": \"gfx1151\", $files}}}" >pkgs/rocm/sources.json
  { rocm-scope update rocm-sdk && rocm-scope sdk fetch; } &>log || { cat log && exit 1; }
  rocm-scope sdk check --compile >log || { cat log && exit 1; }
  grep -q "sha256 $(sha256sum </usr/lib/x86_64-linux-gnu/libhsa-runtime64.so.1 | cut -c -64)" log
done

# Without the flag that `sdk env` prints, the device library is not found.
root=$(rocm-scope sdk path)
if env -i ROCM_PATH="$root" "$root/lib/llvm/bin/amdclang++" --offload-arch=gfx1151 -c "$template/main.hip" 2>log; then exit 1; fi
grep -q 'cannot find ROCm device library' log
env -i /bin/sh -c "$(rocm-scope sdk env); eval \"\\\"\\\$HIPCXX\\\" \$HIPFLAGS --offload-arch=gfx1151 -c $template/main.hip\""

export XDG_CACHE_HOME=$work/cache
rocm-scope sdk fetch &>/dev/null
env -i PATH=/usr/bin /bin/sh -c "cmake -S $template -B build $(rocm-scope sdk env --format cmake) && cmake --build build" &>log || { cat log && exit 1; }
grep -q gfx1151 build/hello-hip
