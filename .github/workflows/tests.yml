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
    steps:
      - uses: actions/checkout@v4
      # With Nix and the network, the tests that need nixpkgs get that of flake.lock.
      - uses: cachix/install-nix-action@v31
      - run: |
          sudo apt-get update
          sudo apt-get install --yes flake8 mypy shellcheck
          nix profile install --inputs-from . nixpkgs#actionlint
      - run: .ci/run
