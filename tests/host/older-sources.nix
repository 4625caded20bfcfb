# The flake's scope with Debian's sources in place of the pins. All that differs between those
# releases and the pinned one is here, and not in the recipes.
pkgs:
let
  inherit (pkgs) lib;
  releases = lib.importJSON ./older-sources.json;

  # The release's tree, below the directory that the pin's monorepo has it in.
  older =
    name: source:
    pkgs.runCommand "source"
      {
        file = "/debian-whole/sources/${releases.${name}.file}";
        passthru = {
          inherit (source) updateScript;
          pin = source.pin // {
            inherit (releases.${name}) version;
          };
        };
      }
      ''
        mkdir -p "$out/${source.pin.root or ""}"
        cd "$out/${source.pin.root or ""}"
        ${if name == "hip-common" then hipFromHeaders else ''tar -xf "$file" --strip-components=1''}
      '';
  # Debian's source of it cannot be had, so it is rebuilt from the installed headers of that release.
  hipFromHeaders = ''
    /debian/usr/bin/dpkg-deb --fsys-tarfile "$file" | tar -x -C "$TMPDIR"
    mkdir -p bin cmake include/hip
    cp "$TMPDIR"/usr/include/hip/*.h include/hip
    rm include/hip/hip_version.h
    cp -r "$TMPDIR"/usr/lib/*/cmake/hip/FindHIP* cmake
    touch hip-lang-config.cmake.in
    printf '%s\n' 6 4 43484 >VERSION
  '';

  # `lacks` names files whose edited text the older release does not have.
  differs =
    package:
    {
      lacks ? [ ],
      extraEdits ? [ ],
      extraFlags ? [ ],
      lacksCstdint ? false,
    }:
    package.overrideAttrs (
      old:
      {
        cmakeFlags = old.cmakeFlags ++ [ "-DCMAKE_POLICY_VERSION_MINIMUM=3.5" ] ++ extraFlags;
        passthru = old.passthru // {
          edits = lib.filter (edit: !lib.elem edit.file lacks) old.passthru.edits ++ extraEdits;
        };
      }
      # Older releases count on libstdc++ to include it.
      // lib.optionalAttrs lacksCstdint {
        env = old.env // {
          CXXFLAGS = "${old.env.CXXFLAGS or ""} -includecstdint";
        };
      }
    );
  debianBuild = name: pkgs.fromDebian name (lib.importJSON ./debian/packages.json).rocm.${name};
in
pkgs.rocmPackages_10.overrideScope (
  final: prev: {
    llvm = pkgs.callPackage ./debian/llvm.nix { };
    sources = prev.sources // lib.mapAttrs older (lib.intersectAttrs releases prev.sources);

    # Debian's sources of these cannot be had, or as for comgr do not compile against its LLVM.
    inherit debianBuild;
    inherit (pkgs) openmpi;
    hipblaslt = debianBuild "hipblaslt" {
      passthru = { inherit (prev.hipblaslt) supportsTargetArches; };
      # The older rocBLAS asks for another major version.
      postInstall = "echo 'set(PACKAGE_VERSION_COMPATIBLE TRUE)' >$out/lib/cmake/hipblaslt/hipblaslt-config-version.cmake";
    };
    tensile =
      pkgs.runCommand "small-tensile" { }
        "mkdir -p $out/lib/cmake; cp -r ${./small-tensile} $out/lib/cmake/Tensile";
    rocm-cmake = debianBuild "rocm-cmake" { };
    rocm-comgr = debianBuild "rocm-comgr" {
      postInstall = ''sed -i "s#^get_filename_component(AMD_COMGR_PREFIX .*#set(AMD_COMGR_PREFIX $out)#" $out/lib/cmake/*/*.cmake'';
    };
    rocprofiler-register = debianBuild "rocprofiler-register" { };
    rocm-core = debianBuild "rocm-core" {
      inherit (prev.rocm-core) passthru setupHook;
      postInstall = "mkdir -p $out/.info; echo ${prev.rocm-core.ROCM_VERSION} >$out/.info/version";
    };

    rocminfo = differs prev.rocminfo { lacksCstdint = true; };
    rocm-smi = differs prev.rocm-smi { };
    # Before release 7 its clients use rocm-smi.
    rocblas_base = prev.rocblas_base.override { amdsmi = final.rocm-smi; };
    hipcc = differs prev.hipcc { };
    rocm-device-libs = differs prev.rocm-device-libs {
      extraEdits = [
        {
          file = "cmake/OCL.cmake";
          from = "CMP0053 OLD";
          to = "CMP0053 NEW";
        }
        {
          # LLVM asks for these features by name.
          file = "cmake/OCL.cmake";
          from = "-Xclang -finclude-default-header";
          to = toString (
            [ "-w -Xclang -finclude-default-header" ]
            ++ map (feature: "-Xclang -target-feature -Xclang +${feature}") [
              "cube-insts"
              "cvt-pknorm-vop2-insts"
              "lerp-inst"
              "mqsad-insts"
              "mqsad-pk-insts"
              "msad-insts"
              "qsad-insts"
              "sad-insts"
            ]
          );
        }
        {
          # clang no longer links the library that defines this.
          file = "ocml/src/opts.h";
          from = "__oclc_correctly_rounded_sqrt32";
          to = "true";
        }
        # LLVM has dropped this pass.
        {
          file = "cmake/OCL.cmake";
          from = "amdgpu-unify-metadata,";
          to = "";
        }
      ];
    };
    rocm-runtime = differs prev.rocm-runtime {
      lacksCstdint = true;
      # LLVM has dropped gfx940 and gfx941. The lists of names beside these must keep their length.
      extraEdits =
        map (edit: edit // { file = "runtime/hsa-runtime/${edit.file}/CMakeLists.txt"; }) [
          {
            file = "image/blit_src";
            from = "gfx940;gfx941;";
            to = "";
          }
          {
            file = "core/runtime/blit_shaders";
            from = "gfx940";
            to = "gfx942";
          }
          {
            file = "core/runtime/trap_handler";
            from = "gfx940;gfx941";
            to = "gfx942;gfx942";
          }
        ]
        ++
          map
            (gpu: {
              file = "runtime/hsa-runtime/image/blit_kernel.cpp";
              from = "object_${gpu}";
              to = "object_gfx942";
            })
            [
              "gfx940"
              "gfx941"
            ];
    };
    clr = differs prev.clr {
      lacksCstdint = true;
      extraFlags = [
        # This release exports names that it does not define, which lld refuses.
        "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--undefined-version"
        # Nearly every check waits for it.
        "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O0 -g1 -DNDEBUG"
      ];
      extraEdits = [
        {
          # LLVM has dropped this macro.
          file = "hipamd/include/hip/amd_detail/amd_warp_functions.h";
          from = "#define HIP_INCLUDE_HIP_AMD_DETAIL_WARP_FUNCTIONS_H";
          to = "#define HIP_INCLUDE_HIP_AMD_DETAIL_WARP_FUNCTIONS_H\n#define __AMDGCN_WAVEFRONT_SIZE 32";
        }
        # clang's headers no longer declare all of the device library.
        {
          file = "hipamd/include/hip/amd_detail/hip_fp16_math_fwd.h";
          from = "#ifndef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__";
          to = "#if 1";
        }
        {
          file = "hipamd/include/hip/amd_detail/amd_device_functions.h";
          from = ''#include "math_fwd.h"'';
          to = ''
            #include "math_fwd.h"
            extern "C" __device__ double __ocml_ceil_f64(double), __ocml_floor_f64(double), __ocml_rint_f64(double);
            extern "C" __device__ float __ocml_exp_f32(float), __ocml_exp2_f32(float), __ocml_exp10_f32(float),
              __ocml_log_f32(float), __ocml_log2_f32(float), __ocml_log10_f32(float), __ocml_fma_f32(float, float, float);
          '';
        }
      ]
      # hipcc 7 has no Perl programs.
      ++
        map
          (script: {
            file = "hipamd/CMakeLists.txt";
            from = "install(PROGRAMS \${HIPCC_BIN_DIR}/${script} DESTINATION bin)";
            to = "";
          })
          [
            "hipcc.pl"
            "hipconfig.pl"
            "hipvars.pm"
          ];
    };
    roctracer = differs prev.roctracer { };
  }
)
