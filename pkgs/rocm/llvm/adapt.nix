# What LLVM, clang and lld each need to be ROCm's. `cmakePackage` names the directory in lib/cmake of
# a member whose static archives move to `dev`, out of every user's closure.
{
  lib,
  zstd,
  forgetBootstrap,
  monorepoSrc,
}:

{
  cmakePackage ? null,
}:
member:
(forgetBootstrap member).overrideAttrs (old: {
  buildInputs = old.buildInputs ++ [ zstd ];

  # nixpkgs would hand in the tblgen of its own, older LLVM.
  cmakeFlags = lib.filter (flag: !lib.hasInfix "tblgen" flag) old.cmakeFlags ++ [
    "-DLLVM_TARGETS_TO_BUILD=AMDGPU;X86"
    # Compressed GPU code needs zstd, so its absence must be an error.
    "-DLLVM_ENABLE_ZSTD=FORCE_ON"
    "-DLLVM_ENABLE_THREADS=ON"
    "-DLLVM_ENABLE_LIBCXX=OFF"
    "-DLLVM_INCLUDE_BENCHMARKS=OFF"
    "-DLLVM_VERSION_SUFFIX="
    "-DCLANG_DEFAULT_CXX_STDLIB=libstdc++"
    # With these two set, git is not asked.
    "-DLLVM_FORCE_VC_REPOSITORY=https://github.com/${monorepoSrc.pin.owner}/${monorepoSrc.pin.repo}"
    "-DLLVM_FORCE_VC_REVISION=${monorepoSrc.pin.tag or monorepoSrc.pin.commit}"
  ];
  hardeningDisable = [ "all" ];

  preFixup =
    toString (old.preFixup or "")
    + lib.optionalString (cmakePackage != null) ''

      moveToOutput 'lib/lib*.a' "$dev"
      moveToOutput lib/cmake "$dev"
      find "$dev/lib/cmake/${cmakePackage}" -name '*.cmake' \
        -exec sed -i -E "s#$lib/(lib/lib[^/\"]+\.a)#$dev/\1#g" {} +
      # Dependents look for clang's headers relative to its cmake files.
      if [[ -d $lib/lib/clang ]]; then
        mkdir -p "$dev/lib/clang"
        ln -s "$lib"/lib/clang/* "$dev/lib/clang"
      fi
    '';

  meta = old.meta // {
    platforms = [ "x86_64-linux" ];
  };
})
