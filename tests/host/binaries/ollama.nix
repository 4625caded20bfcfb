# In place of nixpkgs' recipe of ollama, which needs Go: conda-forge's program for the CPU, with what ours changes in that recipe.
{
  stdenvNoCC,
  makeWrapper,
  rocmPackages,
}:
stdenvNoCC.mkDerivation {
  name = "ollama";
  nativeBuildInputs = [ makeWrapper ];
  env.ROCM_PATH = rocmPackages.clr;
  unpackPhase = "mkdir -p llama/server && echo 'if(TARGET ggml-hip)' >llama/server/CMakeLists.txt";
  installPhase = ''
    install -D -t $out/bin /debian-whole/sources/ollama/bin/ollama
    install -D /dev/null $out/lib/ollama/libggml-hip.so
    runHook postInstall
  '';
  dontPatchELF = true;
  meta.mainProgram = "ollama";
}
