# shellcheck shell=bash disable=SC2154 # Nix sets out.
# ollama copies ROCm's libraries into its own directory, where they have lost their kernel packs. Its backend's run path
# leads to the originals. This is a hook so that it reaches ollama's recipe however that got this scope.
prepareOllamaPhase() {
  grep --quiet --no-messages '^module github.com/ollama/ollama$' go.mod || return 0
  # These would put the SDK's nlohmann/json before that of llama.cpp, and have a flag that only clang knows.
  unset CFLAGS CXXFLAGS
  # Since 0.30. An older one's copies are removed afterwards.
  if [[ -f llama/server/CMakeLists.txt ]]; then
    substituteInPlace llama/server/CMakeLists.txt --replace-quiet 'if(TARGET ggml-hip)' 'if(FALSE)'
  fi
  postInstallHooks+=(removeOllamasCopies)
}

removeOllamasCopies() {
  local backend file
  backend=$(find "$out/lib/ollama" -name 'libggml-hip.so*' -print -quit)
  if [[ -z $backend ]]; then
    echo "ollama did not install its HIP backend, libggml-hip.so." >&2
    exit 1
  fi
  for file in "${backend%/*}"/*; do
    if [[ ${file##*/} =~ ^(lib)?(amd|hip|hsa|origami|roc|tensile) ]]; then rm -r "$file"; fi
  done
}

# hipBLAS may be among both kinds of input.
if [[ " ${preConfigurePhases[*]-} " != *" prepareOllamaPhase "* ]]; then
  appendToVar preConfigurePhases prepareOllamaPhase
fi
