name: Tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # The scripts get their tools from Debian, as root. Unpacking a Debian takes mounts.
    container:
      image: rust:trixie
      options: --privileged
    env:
      ROCM_SCOPE_NO_SKIPS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          git config --global --add safe.directory "$PWD"
          rustup component add clippy rustfmt
      - name: Get a real rocBLAS and real sources
        run: scripts/host-builds --prepare
      # With the network, the tests that need nixpkgs get that of flake.lock.
      - run: .ci/run
