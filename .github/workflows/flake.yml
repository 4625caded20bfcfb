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

  cache:
    # docs/cache.md has the settings.
    runs-on: ${{ vars.BUILD_RUNNER || 'ubuntu-latest' }}
    if: github.event_name != 'pull_request' && vars.CACHE_URL != ''
    strategy:
      fail-fast: false
      matrix:
        gpu: ${{ fromJSON(vars.CACHE_GPUS || '["gfx1100", "gfx1151", "gfx1201"]') }}
    steps:
      - uses: actions/checkout@v4
      - name: Make room for the archive
        if: runner.environment == 'github-hosted'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/hostedtoolcache
      - uses: cachix/install-nix-action@v31
      - name: Build
        run: |
          nix eval --json ".#hydraJobs.prebuilt.$GPU" --apply builtins.attrNames |
            jq --raw-output ".[] | \".#hydraJobs.prebuilt.$GPU.\(.).x86_64-linux\"" |
            xargs nix build --keep-going --print-out-paths --no-link >built
        shell: bash
        env:
          GPU: ${{ matrix.gpu }}
      - name: Sign and push
        run: |
          install -m 600 /dev/stdin "$RUNNER_TEMP/key" <<<"$SIGNING_KEY"
          nix store sign --recursive --key-file "$RUNNER_TEMP/key" --stdin <built
          nix copy --to "$CACHE_URL" --stdin <built
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.CACHE_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.CACHE_SECRET_ACCESS_KEY }}
          CACHE_URL: ${{ vars.CACHE_URL }}
          SIGNING_KEY: ${{ secrets.CACHE_SIGNING_KEY }}
