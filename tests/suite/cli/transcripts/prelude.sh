# shellcheck shell=bash
# Comes before each command of a transcript.
set -o pipefail
umask 022

rocm-scope() {
  case ${1:-} in
    bump | preflight | rebase | series | update) set -- "$@" --api-url "$GITHUB/api" --git-url "$GITHUB" ;;
  esac
  "$ROCM_SCOPE" "$@"
}
