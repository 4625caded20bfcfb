# ROCm's compiler: a directory laid out like a sysroot, with a real copy of clang in it.
#
# It has no cc-wrapper, because hipcc, comgr and Tensile start clang in ways that a wrapper breaks.
# clang finds its settings beside its own program, so a link to it would not do.
{
  lib,
  stdenv,
  runCommand,
  lndir,
  glibc,
  zstd,
  bintools,
  clang-unwrapped,
  compiler-rt,
  gcc-prefix,
  llvm,
  openmp,
  bootstrapCompilers,
}:
let
  major = lib.versions.major llvm.version;
  triple = stdenv.hostPlatform.config;

  toolchain =
    runCommand "rocm-toolchain-${major}"
      {
        pname = "rocm-toolchain";
        version = major;
        nativeBuildInputs = [ lndir ];
        disallowedRequisites = bootstrapCompilers;

        # What nixpkgs reads from a stdenv's compiler.
        passthru = {
          inherit bintools gcc-prefix;
          cc = toolchain;
          libc = glibc;
          libllvm = llvm;
          isClang = true;
          isGNU = false;
          targetPrefix = "";
        };
        meta = {
          description = "ROCm's clang, with its runtime libraries and linker";
          license = with lib.licenses; [
            asl20
            llvm-exception
            ncsa
          ];
          mainProgram = "clang";
          platforms = [ "x86_64-linux" ];
        };
      }
      ''
        # Of two files with one name, the first stays.
        linkInto() {
          local folder=$1 source
          shift
          mkdir -p "$out/$folder"
          for source; do
            if [[ -d $source ]]; then lndir -silent "$source" "$out/$folder" 2>/dev/null; fi
          done
        }

        mkdir -p "$out/usr"
        ln -s .. "$out/usr/local"
        cp -rL ${clang-unwrapped.out}/bin "$out"
        cp -rL ${bintools}/nix-support "$out"
        chmod -R u+w "$out"
        # Only scripts are rewritten: the paths differ in length, which would damage a binary.
        for file in "$out"/bin/*; do
          if isScript "$file"; then
            substituteInPlace "$file" --replace-quiet ${clang-unwrapped.out} "$out"
          fi
        done

        # The wrapped linker comes first: it adds the loader and the run paths.
        linkInto bin ${bintools}/bin ${bintools.bintools}/bin
        linkInto include ${lib.getDev openmp}/include ${gcc-prefix}/include
        linkInto lib ${lib.getLib clang-unwrapped}/lib ${compiler-rt.out}/lib ${openmp.out}/lib ${gcc-prefix}/lib
        rm -rf "$out/lib/cmake" "$out"/lib/lib*.a

        # clang knows two layouts for its runtime libraries, and its tools do not agree on one.
        resources=$out/lib/clang/${major}
        mkdir -p "$resources/lib/linux" "$resources/lib/${triple}"
        for runtime in ${compiler-rt.out}/lib/linux/*; do
          name=''${runtime##*/}
          ln -sf "$runtime" "$resources/lib/linux/$name"
          ln -sf "$runtime" "$resources/lib/${triple}/''${name/-${stdenv.hostPlatform.parsed.cpu.name}./.}"
        done

        # zstd is for clang-linker-wrapper, which links it for compressed GPU code.
        printf '%s\n' \
          "-resource-dir=$resources" \
          --gcc-toolchain=${gcc-prefix} \
          -L${lib.getLib zstd}/lib \
          --offload-compress \
          >"$out/bin/$("$out/bin/clang" -print-target-triple).cfg"

        printf '%s\n' 'export CC=clang' 'export CXX=clang++' >>"$out/nix-support/setup-hook"
      '';
in
toolchain
