# A name for the SDK: a few links, made once the files of that name are found and its libraries load.
{
  pkgs,
  sdk,
  gpus,
  components,
  checkLibraries,
}:
let
  inherit (pkgs) lib python3;
  table = import ../../nix/lib/gpu-table.nix;
  gpusOf =
    project:
    if project == null then gpus else lib.intersectLists (table.supportedBy.${project} [ ]) gpus;
  librariesIn = lib.filter (lib.hasSuffix ".so");

  # For which GPUs a library must have kernels, if it keeps them in packs.
  kernelsWanted = lib.concatMapAttrs (
    _: component:
    lib.genAttrs (librariesIn component.files or [ ]) (
      _: gpusOf component.kernelsFrom or component.project or null
    )
  ) components;

  # A link to one library would hide its neighbours from it, and cmake's files take any prefix for the root.
  wholeRoot = ''
    for entry in "$root"/{.[!.],}*; do
      case ''${entry##*/} in
        nix-support | sdk) ;;
        # symlinkJoin merges only real folders.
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
  project ? null,
  setupHook ? null,
  advice ? "",
  # Shell code that fills $out from $root.
  layOut ? if files == [ ] then only programs else wholeRoot,
  passthru ? { },
  ...
}:
pkgs.stdenvNoCC.mkDerivation {
  inherit pname;
  # Without `rc` or `+bkc`, since recipes compare it and split it.
  version = lib.head (lib.match "([0-9.]*[0-9]).*" sdk.version);

  nativeBuildInputs = [ python3 ];
  env = {
    root = sdk;
    PYTHONPATH = "${pkgs.python3Packages.msgpack}/${python3.sitePackages}";
    wanted = builtins.toJSON {
      inherit advice gpus;
      name = pname;
      files = files ++ map (program: "bin/${program}") programs;
      libraries = lib.optionals checkLibraries (librariesIn files);
      kernels = kernelsWanted;
    };
  };
  buildCommand = ''
    python3 ${./check_component.py} "$root" "$wanted"
    mkdir "$out"
    ${layOut}
  ''
  + lib.optionalString (setupHook != null) ''
    mkdir "$out/nix-support"
    cp "${setupHook}" "$out/nix-support/setup-hook"
  '';
  preferLocalBuild = true;

  passthru = {
    inherit sdk;
    supportsTargetArches = gpusOf project != [ ];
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
