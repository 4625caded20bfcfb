# shellcheck shell=bash disable=SC2154 # rocm.nix sets store.
# opt-rocm link ROOT, or opt-rocm unlink. It replaces or removes only a link that this module made.
set -eu
link=/opt/rocm

isOurs() {
  [[ $(readlink $link) =~ ^"$store"/[0-9a-z]{32}-rocm-(root|sdk-[^/]+)$ ]]
}

if [[ $1 == unlink ]]; then
  if isOurs; then rm $link; fi
elif isOurs || [[ ! -e $link && ! -L $link ]]; then
  mkdir -p /opt
  ln --symbolic --force --no-target-directory "$2" $link
else
  echo "$link exists, and hardware.rocm.optRocm did not make it, so it is left as it is." \
    "Move it away, and run: systemctl restart opt-rocm" >&2
  exit 1
fi
