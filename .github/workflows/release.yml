name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the notes list the commits since the last tag
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable # with the latest security fixes
          cache: false # nothing that another run built goes into a release
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean --timeout 40m
        env:
          GITHUB_TOKEN: ${{ github.token }}
