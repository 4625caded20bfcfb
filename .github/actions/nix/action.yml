name: Nix and rocm-scope
description: Installs Nix, and puts this checkout's rocm-scope on the PATH
runs:
  using: composite
  steps:
    - uses: cachix/install-nix-action@v31
    - run: |
        nix build .#rocm-scope --out-link "$RUNNER_TEMP/rocm-scope"
        echo "$RUNNER_TEMP/rocm-scope/bin" >>"$GITHUB_PATH"
      shell: bash
