# Puts a library's tests, benchmarks and samples, which ROCm calls its clients, into outputs of their
# own, so that its dependents do not carry them. Such a library installs no other programs.
{
  lib,
  buildTests ? false,
  buildBenchmarks ? false,
  buildSamples ? false,
}:
{
  outputs = [
    "out"
  ]
  ++ lib.optional buildTests "test"
  ++ lib.optional buildBenchmarks "benchmark"
  ++ lib.optional buildSamples "sample";

  postInstall =
    # Few projects install their samples, so these come from the build directory.
    lib.optionalString buildSamples ''
      for program in clients/staging/*; do
        if [[ -f $program && ! -L $program && $program != *-test && $program != *-bench ]] && isELF "$program"; then
          install -D -t "$sample/bin" "$program"
          rm -f "$out/bin/''${program##*/}"
        fi
      done
      patchelf --shrink-rpath --allowed-rpath-prefixes "$NIX_STORE" "$sample"/bin/*
    ''
    + lib.optionalString buildBenchmarks ''
      mkdir -p "$benchmark/bin"
      mv -t "$benchmark/bin" "$out"/bin/*bench*
    ''
    # The tests look for their data beside them.
    + lib.optionalString buildTests ''
      mkdir -p "$test/bin"
      mv -t "$test/bin" "$out"/bin/*
    ''
    + lib.optionalString (buildTests || buildBenchmarks || buildSamples) ''
      if [[ -d $out/bin ]]; then rmdir --ignore-fail-on-non-empty "$out/bin"; fi
    '';
}
