# Turns sources.json into one fetcher call for each pin. docs/formats.md describes the file.
pkgs: file:
let
  inherit (pkgs) lib;
  document = lib.importJSON file;

  fetch =
    name: stored:
    let
      pin = lib.filterAttrs (_: value: value != null) stored;
      unpinned = throw "The source `${name}` is not pinned. Pin it with: rocm-scope update ${name}${
        lib.optionalString (!(pin ? tag || pin ? commit || pin ? url)) " --to TAG"
      }";
      common = {
        hash = pin.hash or unpinned;
        passthru = {
          rocmPin = name;
          pin = pin // {
            version = pin.version or "unpinned";
          };
          updateScript = [
            (lib.getExe pkgs.rocm-scope)
            "update"
            "--for"
            name
          ];
        };
      };
      repository = "https://github.com/${pin.owner}/${pin.repo}";

      revision = if pin ? tag then { inherit (pin) tag; } else { rev = pin.commit or unpinned; };
      options =
        lib.optionalAttrs (pin ? sparse_checkout) { sparseCheckout = pin.sparse_checkout; }
        // lib.optionalAttrs (pin.submodules or false) { fetchSubmodules = true; }
        // lib.optionalAttrs (pin.leave_dot_git or false) { leaveDotGit = true; }
        // lib.optionalAttrs (pin ? post_fetch) {
          postFetch = pin.post_fetch.script;
          nativeBuildInputs = map (tool: pkgs.${tool}) pin.post_fetch.tools or [ ];
        };
      download = url: pkgs.fetchurl (common // { inherit url; });
    in
    {
      github = pkgs.fetchFromGitHub ({ inherit (pin) owner repo; } // revision // options // common);
      # By commit: the archive of a tag has another top directory, and so another hash.
      github-archive = download "${repository}/archive/${pin.commit or unpinned}.tar.gz";
      github-asset = download "${repository}/releases/download/${pin.tag or unpinned}/${pin.asset}";
      url = download pin.url;
    }
    .${pin.kind} or (throw "The pin `${name}` has the unknown kind `${pin.kind}`.");
in
if document.format == 1 then
  lib.mapAttrs fetch document.pins
else
  throw "${toString file} has format ${toString document.format}, but this loader reads format 1."
