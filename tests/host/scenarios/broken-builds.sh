# shellcheck shell=bash
# `rocm-scope build` names the cause and the line of real failures, and builds on two machines.
exec python3 -B "$(dirname "$0")/broken_builds.py"
