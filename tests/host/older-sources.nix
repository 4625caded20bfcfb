# The flake's scope with Debian's sources in place of the pins. All that differs between those
# releases and the pinned one is here, and not in the recipes.
pkgs:
let
  inherit (pkgs) lib;
  built = lib.filterAttrs (_: entry: entry ? tarball) (lib.importJSON ./built.json);

  # The tarball's tree, below the folder that the pin's monorepo has it in.
  older =
    name: source:
    pkgs.runCommand "source"
      {
        passthru.pin = source.pin // {
          inherit (built.${name}) version;
        };
      }
      ''
        mkdir -p "$out/${source.pin.root or ""}"
        tar -xf ${
          /sources + "/${built.${name}.tarball}"
        } -C "$out/${source.pin.root or ""}" --strip-components=1
      '';

  # `lacks` names files whose edited text the older release does not have.
  differs =
    package:
    {
      lacks ? [ ],
      extraEdits ? [ ],
      flags ? [ ],
      attrs ? _: { },
    }:
    package.overrideAttrs (
      old:
      {
        cmakeFlags = old.cmakeFlags ++ [ "-DCMAKE_POLICY_VERSION_MINIMUM=3.5" ] ++ flags;
        passthru = old.passthru // {
          edits = lib.filter (edit: !lib.elem edit.file lacks) old.passthru.edits ++ extraEdits;
        };
      }
      // attrs old
    );
  # Older releases count on libstdc++ to include this.
  includeCstdint = "-DCMAKE_CXX_FLAGS=-includecstdint";
in
pkgs.rocmPackages_10.overrideScope (
  final: prev: {
    llvm = pkgs.callPackage ./debian-llvm.nix { };
    sources =
      prev.sources
      // lib.mapAttrs older (lib.intersectAttrs built prev.sources)
      // {
        # Rebuilt from the installed headers of that release.
        hip-common =
          pkgs.runCommand "source"
            {
              passthru.pin = prev.sources.hip-common.pin // {
                root = null;
              };
            }
            ''
              dpkg --extract ${/sources/libamdhip64-dev.deb} deb
              mkdir -p $out/{bin,cmake,include/hip}
              cp deb/usr/include/hip/*.h $out/include/hip
              rm $out/include/hip/hip_version.h
              cp -r deb/usr/lib/*/cmake/hip/FindHIP* $out/cmake
              touch $out/hip-lang-config.cmake.in
              printf '%s\n' 6 4 43484 >$out/VERSION
            '';
      };

    # Debian has no source for these here.
    rocprofiler-register = pkgs.hostLibrary "rocprofiler-register";
    rocm-core = pkgs.runCommand "no-rocm-core" {
      inherit (prev.rocm-core) passthru;
    } "mkdir -p $out/include/rocm-core $out/.info";
    rocminfo = pkgs.hostTool "rocminfo" [ "rocminfo" "rocm_agent_enumerator" ] { };
    rocm-cmake = pkgs.runCommand "debian-rocm-cmake" { } ''
      mkdir -p $out/share
      ln -s /usr/share/rocm{,cmakebuildtools} $out/share
    '';

    # The recipe's Python set would be nixpkgs' own.
    rocm-smi = differs (final.callPackage ../../pkgs/rocm/rocm-smi {
      inherit (pkgs) stdenv;
      python = pkgs.python3;
      libdrm =
        pkgs.runCommand "debian-libdrm" { }
          "mkdir -p $out/include; ln -s /usr/include/libdrm $out/include";
    }) { flags = [ "-DCMAKE_STRIP=/usr/bin/strip" ]; };
    hipcc = differs prev.hipcc { };
    rocm-device-libs = differs prev.rocm-device-libs {
      extraEdits = [
        {
          file = "cmake/OCL.cmake";
          from = "CMP0053 OLD";
          to = "CMP0053 NEW";
        }
        {
          # LLVM 22 asks for these features by name.
          file = "cmake/OCL.cmake";
          from = "-Xclang -finclude-default-header";
          to = toString (
            [ "-Xclang -finclude-default-header" ]
            ++ map (feature: "-Xclang -target-feature -Xclang +${feature}") [
              "cube-insts"
              "cvt-pknorm-vop2-insts"
              "lerp-inst"
              "qsad-insts"
              "sad-insts"
            ]
          );
        }
        # LLVM 22 has dropped this pass.
        {
          file = "cmake/OCL.cmake";
          from = "amdgpu-unify-metadata,";
          to = "";
        }
      ];
    };
    rocm-runtime = differs prev.rocm-runtime {
      flags = [ includeCstdint ];
      # LLVM 22 has dropped gfx940 and gfx941. The lists of names beside these must keep their length.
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
      flags = [
        includeCstdint
        "-DHIP_ENABLE_ROCPROFILER_REGISTER=OFF"
      ];
      extraEdits = [
        {
          # LLVM 22 has dropped this macro.
          file = "hipamd/include/hip/amd_detail/amd_warp_functions.h";
          from = "#define HIP_INCLUDE_HIP_AMD_DETAIL_WARP_FUNCTIONS_H";
          to = "#define HIP_INCLUDE_HIP_AMD_DETAIL_WARP_FUNCTIONS_H\n#define __AMDGCN_WAVEFRONT_SIZE 32";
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
    roctracer = differs prev.roctracer {
      # nixpkgs' GCC has this beside libstdc++.
      attrs = old: {
        buildInputs = old.buildInputs ++ [
          (pkgs.runCommand "debian-libatomic" { }
            "mkdir -p $out/lib; ln -s /usr/lib/*/libatomic.so.1 $out/lib/libatomic.so"
          )
        ];
      };
    };
    # comgr 7.0.2 does not compile against LLVM 22, so clr gets Debian's build.
    rocm-comgr = pkgs.hostLibrary "comgr";
  }
)
