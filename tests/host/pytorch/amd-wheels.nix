# Small files in the layout of those that only AMD has, by project. The packs have no real code.
pkgs: gpu:
let
  inherit (pkgs) lib;
  wheel =
    project: script:
    pkgs.runCommandCC "${project}.whl" { nativeBuildInputs = [ pkgs.zip ]; } ''
      put() { mkdir -p "$(dirname "$1")"; printf '%b' "$2" >"$1"; }
      pack() { ${pkgs.python314.interpreter} ${./make_pack.py} "$1" ${gpu}; }
      mkdir wheel
      cd wheel
      info=${lib.replaceStrings [ "-" ] [ "_" ] project}-1.dist-info
      put $info/METADATA 'Metadata-Version: 2.1\nName: ${project}\nVersion: 1\n'
      put $info/WHEEL 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n'
      put $info/RECORD "$info/METADATA,,\n"
      ${script}
      zip -qr ../wheel.zip .
      mv ../wheel.zip $out
    '';
  link = "$CC -shared -fPIC -x c - -x none -Wl,--no-as-needed";
in
lib.mapAttrs wheel {
  rocm-sdk-core = ''
    put _rocm_sdk_core/__init__.py ""
    put $info/entry_points.txt '[console_scripts]\nhipcc=rocm_sdk_core._cli:hipcc\n'
    put _rocm_sdk_core/include/hip/amd_detail/host_defines.h '#define __noinline__\n#define __forceinline__ inline\n'
    mkdir _rocm_sdk_core/lib
    echo 'int hip(void) { return 7; }' | ${link} -latomic -Wl,-soname,libamdhip64.so.7 -o _rocm_sdk_core/lib/libamdhip64.so.7
    # As with AMD's, no run path leads to the system's libraries.
    patchelf --remove-rpath _rocm_sdk_core/lib/libamdhip64.so.7
  '';
  rocm-sdk-libraries = ''
    put _rocm_sdk_libraries/__init__.py ""
    mkdir _rocm_sdk_libraries/lib
    blas=_rocm_sdk_libraries/lib/libhipblas.so.3
    echo 'int hip(void); int blas(void) { return hip(); }' | ${link} -o $blas
    patchelf --add-needed libamdhip64.so.7 $blas
    patchelf --force-rpath --set-rpath '$ORIGIN/../../_rocm_sdk_core/lib' $blas
  '';
  "rocm-sdk-device-${gpu}" = ''
    put _rocm_sdk_libraries/__init__.py ""
    pack _rocm_sdk_libraries/.kpack/blas_lib_${gpu}.kpack
  '';
  "amd-torch-device-${gpu}" = ''
    pack torch/.kpack/torch_${gpu}.kpack
    # AMD has this in torch's own wheel. PyPI's torch runs it too.
    put torch/_rocm_init.py 'def initialize():\n    import rocm_sdk\n'
  '';
  amd-torch-device-gfx115x = "put torch/lib/aotriton.images/amd-gfx115x/flash/kernel.aks2 image";
  "amd-torchvision-device-${gpu}" = "pack torchvision/.kpack/torchvision_${gpu}.kpack";
}
// {
  rocm = pkgs.runCommand "rocm.tar.gz" { } ''
    mkdir -p rocm-1/src/{rocm_sdk,rocm.egg-info}
    printf 'Name: rocm\nVersion: 1\n' >rocm-1/PKG-INFO
    cat >rocm-1/src/rocm_sdk/__init__.py <<EOF
    """Loads libraries from beside a package's __init__.py, as AMD's does."""
    from __future__ import annotations
    import ctypes, _rocm_sdk_libraries
    hipblas = ctypes.CDLL(_rocm_sdk_libraries.__path__[0] + "/lib/libhipblas.so.3")
    EOF
    tar -czf $out rocm-1
  '';
  inherit wheel;
}
