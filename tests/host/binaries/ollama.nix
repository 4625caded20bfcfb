# In place of nixpkgs' recipe of ollama, which needs Go: conda-forge's program for the CPU. It installs what a build on ROCm would.
{
  stdenvNoCC,
  makeWrapper,
  rocmPackages,
}:
stdenvNoCC.mkDerivation {
  pname = "ollama";
  version = "0.24";
  nativeBuildInputs = [ makeWrapper ];
  buildInputs = [ rocmPackages.hipblas ];
  unpackPhase = "echo 'module github.com/ollama/ollama' >go.mod";
  installPhase = ''
    install -D -t $out/bin /debian-whole/sources/ollama/bin/ollama
    install -D /dev/null $out/lib/ollama/rocm/libggml-hip.so
    cp -rL --no-preserve=mode ${rocmPackages.hipblas}/lib/{libhipblas.so.?,rocblas} $out/lib/ollama/rocm
    runHook postInstall
    test "$(ls $out/lib/ollama/rocm)" = libggml-hip.so
  '';
  dontPatchELF = true;
  meta.mainProgram = "ollama";
}
