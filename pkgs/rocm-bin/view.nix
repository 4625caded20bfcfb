# One component of the SDK: a few links into it, made once its files are found and its libraries load.
# It reads only its own row of components.nix, so that a change to another row does not rebuild it.
{
  pkgs,
  sdk,
  gpus,
  checkLibraries,
}:
let
  inherit (pkgs) lib python3;
  table = import ../../nix/lib/gpu-table.nix;
  gpusOf = project: lib.intersectLists ((table.supportedBy.${project} or lib.id) gpus) gpus;
  librariesIn = lib.filter (lib.hasSuffix ".so");

  # The GPUs for which a library must have kernels, if it keeps them in packs.
  gpusWithKernels =
    file:
    let
      library = lib.toLower (lib.removePrefix "lib" (lib.removeSuffix ".so" (baseNameOf file)));
    in
    gpusOf table.kernelsFrom.${library} or library;

  # A link to one library would hide its neighbours from it, and cmake's files take any prefix for the root.
  wholeRoot = ''
    for entry in "$root"/{.[!.],}*; do
      case ''${entry##*/} in
        nix-support | sdk) ;;
        # symlinkJoin merges only real directories.
        bin | include | share) mkdir "$out/''${entry##*/}" && ln -s "$entry"/* "$out/''${entry##*/}" ;;
        *) ln -s "$entry" "$out" ;;
      esac
    done
  '';
  only = programs: ''
    mkdir "$out/bin"
    ln -s ${lib.concatMapStringsSep " " (program: ''"$root/bin/${program}"'') programs} "$out/bin"
  '';
in
pname:
{
  files ? [ ],
  programs ? [ ],
  calls ? [ ],
  setupHooks ? [ ],
  # Shell code that fills $out from $root.
  layOut ? if files == [ ] then only programs else wholeRoot,
  passthru ? { },
}:
pkgs.stdenvNoCC.mkDerivation {
  inherit pname;
  # Without `rc` or `+bkc`, since recipes compare it and split it.
  version = lib.head (lib.match "([0-9.]*[0-9]).*" sdk.version);

  nativeBuildInputs = [ python3 ];
  env = {
    root = sdk;
    PYTHONPATH = import ./kernel-packs;
    wanted = builtins.toJSON {
      gpus = lib.genAttrs gpus table.genericOf;
      name = pname;
      files = files ++ map (program: "bin/${program}") programs;
      libraries = lib.optionals checkLibraries (librariesIn files);
      kernels = lib.genAttrs (librariesIn files ++ map (name: "lib/lib${name}.so") calls) gpusWithKernels;
    };
  };
  buildCommand = ''
    python3 ${./check_component.py} "$root" "$wanted"
    mkdir "$out"
    ${layOut}
  ''
  + lib.optionalString (setupHooks != [ ]) ''
    mkdir "$out/nix-support"
    cat ${lib.concatMapStringsSep " " (hook: ''"${hook}"'') setupHooks} >"$out/nix-support/setup-hook"
  '';
  preferLocalBuild = true;

  passthru = {
    inherit sdk;
    supportsTargetArches = gpusOf pname != [ ];
  }
  // passthru;
  meta = {
    inherit (sdk.meta)
      homepage
      license
      platforms
      sourceProvenance
      ;
    description = "${pname}, from AMD's prebuilt ROCm";
  }
  // lib.optionalAttrs (programs != [ ]) { mainProgram = lib.head programs; };
}
