# shellcheck shell=bash
# Runs each line that it reads, and asks that it does what its reader was promised.
set -euo pipefail
trap '(($? == 0)) || tail -n 40 log' EXIT
export FAKE_GPU_DISPATCHES=$PWD/dispatches

# serve LINE URL: leaves the server's process in $server.
serve() {
  bash -c "exec env $1" &>log </dev/null &
  server=$!
  until curl --silent --fail --output answer "$2"; do
    kill -0 "$server"
    sleep 0.2
  done
}

while read -r line; do
  echo "$line"
  : >dispatches
  case ${line%% # *} in
    *'#doctor'*)
      # The made-up host has no kernel version, which a gfx1151 needs.
      bash -c "$line" &>log || true
      grep 'nix run .#gfx1151.selftest$' log
      ;;
    *.selftest*)
      if bash -c "$line" &>log; then exit 1; fi
      test "$(grep -c ^WRONG log)" = 6
      ;;
    *.llama-cpp*)
      printf 'Hello\n/exit\n' | LLAMA_ARG_N_PREDICT=4 bash -c "$line" &>log
      grep -m 1 ' gfx1151 .*mul_mat' dispatches
      ;;
    *.kyojin*)
      serve "$line" http://127.0.0.1:8000/health
      kill "$server"
      grep ' gfx1151 gr_mix$' dispatches
      ;;
    *.ollama*)
      serve "$line" http://127.0.0.1:11434/api/version
      grep -z '^OLLAMA_IGPU_ENABLE=1$' "/proc/$server/environ"
      kill "$server"
      ;;
    *.pytorch*)
      echo 'import torch; print(torch.ones(2).sum())' | bash -c "$line" &>log
      grep -F 'tensor(2.)' log
      ;;
    *) echo 'Nothing is known of this line.' >log && exit 1 ;;
  esac
done
