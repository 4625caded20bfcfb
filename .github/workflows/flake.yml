# What the tests cannot do offline: the real flake.lock, the real upstream and its sources, and a real build.
name: Flake
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  evaluate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/nix
      - run: rocm-scope check --format github
      - run: nix flake check --no-build --no-update-lock-file --no-allow-import-from-derivation

  preflight:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/nix
      - run: rocm-scope preflight --markdown | tee -a "$GITHUB_STEP_SUMMARY"
        # Named, bash runs with pipefail.
        shell: bash
        env:
          GITHUB_TOKEN: ${{ github.token }}

  patched-sources:
    # The sources are large. The variable names a bigger runner.
    runs-on: ${{ vars.BUILD_RUNNER || 'ubuntu-latest' }}
    steps:
      - uses: actions/checkout@v4
      - name: Make room for the sources
        if: runner.environment == 'github-hosted'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/hostedtoolcache
      - uses: cachix/install-nix-action@v31
      - run: nix build --keep-going --print-build-logs .#patched-sources

  kyojin:
    # torch with ROCm is large. The variable names a bigger runner.
    runs-on: ${{ vars.BUILD_RUNNER || 'ubuntu-latest' }}
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        kyojin: [kyojin, gfx1151.kyojin]
    steps:
      - uses: actions/checkout@v4
      - name: Make room for torch
        if: runner.environment == 'github-hosted'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/hostedtoolcache
      - uses: cachix/install-nix-action@v31
      - run: nix build --print-build-logs ".#$KYOJIN" ".#$KYOJIN.tests.kernels"
        env:
          KYOJIN: ${{ matrix.kyojin }}

  emulated:
    # AMD's real archives compute on the emulator that they hold. They are large, and the variable names a bigger runner.
    runs-on: ${{ vars.BUILD_RUNNER || 'ubuntu-latest' }}
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        program: [gfx1100.selftest, gfx1151.selftest, gfx1201.selftest, gfx1151.llama-cpp, gfx1151.pytorch]
    steps:
      - uses: actions/checkout@v4
      - name: Make room for the archive
        if: runner.environment == 'github-hosted'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/hostedtoolcache
      - uses: cachix/install-nix-action@v31
      - run: nix build --print-build-logs ".#$PROGRAM.tests.emulated"
        env:
          PROGRAM: ${{ matrix.program }}
