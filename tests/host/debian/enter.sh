# shellcheck shell=bash disable=SC2154 # run.py sets root, store and tool.
# enter.sh SCRIPT ARGUMENT…: runs a script of this project in the whole Debian, as on a user's machine
# that has Debian's ROCm installed beside a Nix store. It has a loopback interface and no other.
project=$(realpath "$(dirname "$0")/../../..")
script=$(realpath --relative-to="$project" "$1")
exec bwrap --bind "$root" / --dev /dev --proc /proc --tmpfs /tmp --unshare-net --die-with-parent \
  --ro-bind "$store/nix" /nix --ro-bind "$root/sealed" /debian --ro-bind "$root" /debian-whole \
  --ro-bind "$project" /flake --ro-bind "$tool" /usr/local/bin/rocm-scope --chdir /flake \
  --setenv HOME /tmp --setenv PATH /usr/local/bin:/usr/bin --unsetenv TMPDIR bash "$script" "${@:2}"
