# Builds and tests the packages for each platform, and keeps them as the run's artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      # Each is built on its own kind of machine, because the binary writes its man pages and is then tested.
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Check that the tag names the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: scripts/dist
      - run: scripts/check-install archive npm
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/packages/*-${{ matrix.platform }}.*
          if-no-files-found: error
