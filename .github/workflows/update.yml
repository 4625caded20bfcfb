name: Update
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: update
jobs:
  update:
    # The sources are large. The variable names a bigger runner.
    runs-on: ${{ vars.BUILD_RUNNER || 'ubuntu-latest' }}
    steps:
      - uses: actions/checkout@v4
      - name: Make room for the sources
        if: runner.environment == 'github-hosted'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/hostedtoolcache
      - uses: ./.github/actions/nix
      - run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          scripts/propose-update
        env:
          GITHUB_TOKEN: ${{ github.token }}
          # `builds`, on a runner that can build the set.
          BUILD_UNTIL: ${{ vars.BUILD_UNTIL }}
