# shellcheck shell=bash
# From 16 July to 8 September 2026, ggml let an integrated GPU compute in the host's buffers, which gives wrong
# logits (llama.cpp issue 28211). This makes the change with which upstream ended that. It is here because every
# HIP build of ggml takes hipBLAS: llama.cpp, ollama and whisper.cpp, of any nixpkgs, and however they got this scope.
fixGgmlOnIntegratedGpusPhase() {
  local file faulty='info.devices[id].integrated = prop.integrated;'
  while IFS= read -rd '' file; do
    grep --quiet --fixed-strings "$faulty" "$file" || continue
    echo "hipblas: $file gives wrong logits on integrated GPUs; turning off its use of the host's buffers"
    substituteInPlace "$file" --replace-fail "$faulty" 'info.devices[id].integrated = false;'
  done < <(find "$NIX_BUILD_TOP" -type f -path '*/ggml-cuda/ggml-cuda.cu' -print0)
}
# hipBLAS may be among both kinds of input.
if [[ " ${preConfigurePhases[*]-} " != *" fixGgmlOnIntegratedGpusPhase "* ]]; then
  appendToVar preConfigurePhases fixGgmlOnIntegratedGpusPhase
fi
