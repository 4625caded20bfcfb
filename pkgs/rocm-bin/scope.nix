# One of AMD's archives under nixpkgs' attributes, for some of its GPUs.
{
  pkgs,
  gpus,
  source,
  sourceRelease,
  components ? import ./components.nix,
}:
let
  inherit (pkgs) lib;

  members =
    self:
    let
      view = import ./view.nix {
        inherit pkgs gpus;
        inherit (self) checkLibraries sdk;
      };
      viewOf = name: attrs: view name (components.${name} // attrs);
      version = self.clr.version;
    in
    lib.mapAttrs view components
    // {
      inherit source;
      # The one real tree. It does not know `gpus`, so a family shares it.
      sdk = pkgs.callPackage ./sdk { inherit (self) source; };
      checkLibraries = true;
      localGpuTargets = gpus;

      clr = viewOf "clr" {
        passthru = {
          hipClangPath = "${self.clr}/llvm/bin";
          icd = view "clr-icd" {
            files = [ "lib/opencl/libamdocl64.so" ];
            layOut = ''
              mkdir -p "$out/etc/OpenCL/vendors"
              echo "$root/lib/opencl/libamdocl64.so" >"$out/etc/OpenCL/vendors/amdocl64.icd"
            '';
          };
        }
        // import ../rocm/clr/gpu-targets.nix {
          inherit lib;
          allGpuTargets = self.sdk.gpuTargets;
          gpuFamilies = { };
          localGpuTargets = gpus;
        };
      };

      composable_kernel = viewOf "composable_kernel" {
        passthru = {
          anyGfx9Target = lib.any (lib.hasPrefix "gfx9") gpus;
          # AMD ships no gfx9 that lacks matrix instructions.
          anyMfmaTarget = self.composable_kernel.anyGfx9Target;
          src =
            if lib.versions.majorMinor version == sourceRelease then
              pkgs.rocmPackages_10.composable_kernel.src
            else
              throw "The source of composable_kernel ${version} is not pinned. Use `rocmPackages_10.composable_kernel.src`, which is of ${sourceRelease}.";
        };
      };

      rocprofiler-sdk = viewOf "rocprofiler-sdk" { passthru.dev = self.rocprofiler-sdk; };

      # nixpkgs makes `python3Packages.amdsmi` with `override { python = …; }`.
      amdsmi = lib.makeOverridable (
        {
          python ? null,
        }:
        viewOf "amdsmi" (
          lib.optionalAttrs (python != null) {
            files = components.amdsmi.files ++ [ "share/amd_smi/amdsmi/__init__.py" ];
            layOut = ''
              mkdir -p "$out/${python.sitePackages}"
              ln -s "$root/share/amd_smi/amdsmi" "$out/${python.sitePackages}"
            '';
          }
        )
      ) { };

      llvm = import ./llvm.nix { inherit pkgs view; };
      inherit (self.llvm)
        clang
        openmp
        rocm-toolchain
        rocmClangStdenv
        ;
      stdenv = self.rocmClangStdenv;
      hsakmt = self.rocm-runtime;
      miopen-hip = self.miopen;
    };

  # What AMD does not ship is built by the source scope's recipe, with AMD's members as its inputs.
  onTop =
    self:
    let
      recipes = pkgs.rocmPackages_10.overrideScope (_: _: lib.intersectAttrs (members self) self);
      attributes =
        (import ../../nix/lib/package-names.nix lib).recipes
        ++ lib.attrNames (lib.importTOML ../rocm/scope.toml).aliases or { };
    in
    lib.genAttrs attributes (name: recipes.${name});
  absent = import ../../nix/overlays/absent-members.nix { inherit (pkgs) lib config; };
in
lib.makeScope pkgs.newScope (lib.extends absent (self: onTop self // members self))
