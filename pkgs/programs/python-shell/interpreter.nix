# A Python that finds the libraries which wheels expect of the system. They are named in the program itself,
# so its virtual environments find them too, and no other program is affected, as all are by LD_LIBRARY_PATH.
{
  lib,
  pkgs,
  runCommandCC,
  zlib,
  python,
  libraries,
}:
let
  searchPath = lib.makeLibraryPath (
    [ python ] ++ import ../pytorch/system-libraries.nix pkgs ++ libraries
  );
in
runCommandCC "python-for-wheels-${python.version}" { buildInputs = [ zlib ]; } ''
  mkdir -p "$out/bin"
  ln -s ${python}/{include,lib} "$out"
  ln -s ${python.executable} "$out/bin/python"
  ln -s ${python.executable} "$out/bin/python3"

  # Unlike a DT_RUNPATH, a DT_RPATH also serves the libraries that the program loads. It does not serve
  # those with a DT_RUNPATH of their own, so the most common libraries are loaded from the start.
  echo 'int Py_BytesMain(int, char**); int main(int count, char** words) { return Py_BytesMain(count, words); }' >main.c
  $CC main.c -o "$out/bin/${python.executable}" -L${python}/lib -l${python.libPrefix} \
    -Wl,--disable-new-dtags,-rpath,${searchPath} \
    -Wl,--no-as-needed -latomic -lgcc_s -lquadmath -lstdc++ -lz
  "$out/bin/python" -c "import sys; assert sys.prefix == '$out', sys.prefix"
''
