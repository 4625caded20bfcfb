# The directory of programs that HIP_CLANG_PATH names.
{
  runCommand,
  lndir,
  runtimeShell,
  llvm,
}:

runCommand "hip-clang" { nativeBuildInputs = [ lndir ]; } ''
  mkdir -p "$out/bin"
  # The bare linker comes first: the wrapped one passes host flags to links of GPU code.
  lndir -silent ${llvm.bintools.bintools}/bin "$out/bin"
  lndir -silent ${llvm.rocm-toolchain}/bin "$out/bin" 2>/dev/null

  for driver in clang clang++; do
    rm -f "$out/bin/amd$driver"
    printf '#!%s\nexec %s "$@"\n' ${runtimeShell} "$out/bin/$driver" >"$out/bin/amd$driver"
    chmod +x "$out/bin/amd$driver"
  done
''
