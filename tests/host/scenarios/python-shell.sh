# shellcheck shell=bash disable=SC2154 # run.py sets tests, root and store.
# `<gpu>.python-shell` on a host that has no /usr/lib, /usr/include or /lib64, as NixOS has none.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
built=$(nix-build --no-out-link --quiet --expr "$tests.scenarios.python-shell.builds")
read -r shell indexes sdk <<<"${built//$'\n'/ }"
work=$(mktemp -d "$store/python-shell.XXXX")
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# Debian's programs stand for nixpkgs', and name /lib64 and /usr/lib. Copies name /deb, which is as long.
relocate() { xargs -0 -r sed -i -e 's#/lib64/ld-linux#/deb/l/ld-linux#g' -e 's#/usr/lib/x86_64-linux-gnu/#/deb/lib/x86_64-linux-gnu/#g'; }
libraries=lib/x86_64-linux-gnu
cp -al "$root/sealed/usr" "$work/deb"
mkdir "$work/deb/l" "$work/home"
ln -s "../$libraries/ld-linux-x86-64.so.2" "$work/deb/l"
find "$work"/deb/{bin,libexec/gcc,$libraries/{ld-linux*,lib{c,m}.so}} -type f -print0 | relocate

mounts=()
for path in $(nix-store --query --requisites "$shell"); do
  if [[ -z $(find "$store$path" \( -lname '/usr/lib/*' -o -name uv \) -print -quit) ]]; then continue; fi
  copy=$work/${path##*/}
  cp -a "$store$path" "$copy"
  find "$copy" -lname '/usr/lib/*' -printf '%l %p\n' | while read -r target link; do ln -sfn "/deb${target#/usr}" "$link"; done
  find "$copy" -name uv -type f -print0 | relocate
  mounts+=(--ro-bind "$copy" "$path")
done

bwrap --tmpfs / --dev /dev --proc /proc --tmpfs /tmp --unshare-net --unshare-pid --die-with-parent --clearenv \
  --ro-bind "$store/nix" /nix "${mounts[@]}" --ro-bind "$work/deb" /deb --symlink /deb /debian/usr \
  --ro-bind "$root/sources" /debian-whole/sources --symlink /deb/bin/bash /bin/sh --symlink /deb/bin/env /usr/bin/env \
  --ro-bind "$here/../pytorch" /tests --bind "$work/home" /home --chdir /home \
  /deb/bin/bash /tests/in-python-shell.sh "$shell" "$indexes" "$sdk" >&2
