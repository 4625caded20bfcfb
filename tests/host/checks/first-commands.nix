# Runs each `nix run` line of the README and of the doctor, on a fake GPU. Whichever GPU a line names, it gets `programs`.
pkgs: programs:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith;
  doctor = pkgs.callPackage ../../../pkgs/programs/doctor { };
  inherit (programs) llama-cpp;
  readmeLines = lib.filter (lib.hasPrefix "nix run ") (
    lib.splitString "\n" (lib.readFile ../../../README.md)
  );

  nix = pkgs.writeShellScriptBin "nix" ''
    set -eu
    attribute=$(sed -E 's/^\.#(gfx[0-9a-f]+\.)?//' <<<"$2")
    shift $(($# > 2 ? 3 : 2))
    case $attribute in
      doctor) exec ${lib.getExe doctor} --root "$FAKE_GPU" "$@" ;;
      ${lib.concatMapStringsSep "\n" (name: ''${name}) exec ${lib.getExe programs.${name}} "$@" ;;'') [
        "kyojin"
        "llama-cpp"
        "ollama"
        "pytorch"
        "selftest"
      ]}
      *) echo "This check has no $attribute." >&2 && exit 1 ;;
    esac
  '';
in
{
  first-commands =
    checkWith pkgs.stdenvNoCC "first-commands"
      [
        nix
        pkgs.curl
        pkgs.python3
        (pkgs.callPackage ../../../pkgs/programs/fake-gpu { })
      ]
      ''
        export HOME=$TMPDIR
        cp ${llama-cpp.selftest.models.q4_0} FILE.gguf
        mkdir DIR && touch DIR/config.json
        printf '%s\n' ${lib.escapeShellArgs readmeLines} >of-readme
        without-gpu --gpu gfx1151 bash ${./first-commands.sh} <of-readme

        # The first is one that ROCm 10 cannot use, so the programs must hide it.
        two=(without-gpu --gpu gfx902 --gpu gfx1151)
        { "''${two[@]}" nix run .#doctor || true; } | sed -n 's/^  \(.*nix run .*\)/\1/p' >of-doctor
        test "$(grep -c '^nix run' of-doctor)" = 3
        "''${two[@]}" bash ${./first-commands.sh} <of-doctor

        # What nixpkgs calls the main program.
        if HIP_VISIBLE_DEVICES=-1 ${llama-cpp}/bin/llama --model FILE.gguf 2>log; then exit 1; fi
        grep "unknown command '--model'" log
      '';
}
