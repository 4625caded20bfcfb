# shellcheck shell=bash
# Shared by the scripts that get tools from Debian.

# shellcheck disable=SC2034 # Read by the scripts that source this file.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rocm-scope

# need_packages PROGRAM=PACKAGE…: installs what is missing if it may, and else names it and fails.
need_packages() {
  local pair missing=()
  for pair; do
    command -v "${pair%%=*}" >/dev/null || missing+=("${pair#*=}")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    echo "Missing tools. On Debian: sudo apt-get install ${missing[*]}" >&2
    return 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" debian-archive-keyring >&2
}

# Prints the Debian mirror that this machine's apt uses.
debian_mirror() {
  # shellcheck disable=SC2016 # The variable is apt's.
  apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$'
}

# unpack_from_debian13 PACKAGE,… DIRECTORY: the /usr of those packages and of what they need. DIRECTORY appears whole or not at all.
unpack_from_debian13() {
  need_packages mmdebstrap=mmdebstrap
  echo "Unpacking $1 from Debian 13 into $2" >&2
  rm -rf "$2" "$2.partial"
  mkdir -p "$2.partial"
  mmdebstrap --quiet --variant=extract --include="$1" trixie - "$(debian_mirror)" |
    tar -x -C "$2.partial" --no-same-owner ./usr
  mv "$2.partial" "$2"
}
