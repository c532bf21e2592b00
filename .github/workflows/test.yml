name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # The least version that gigabind supports. A later clippy may have new lints.
  RUST: "1.95"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      # Ubuntu's Chromium is a snap, and the runner has Chrome.
      CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v4
      - run: rustup default "$RUST"
      - run: echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - run: go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
      - run: cargo xtask test --all

  other:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The runner has a virtual Metal device.
          - os: macos-15
            device: Apple
          # WARP is Windows' software driver for DX12.
          - os: windows-2025
            device: Microsoft Basic Render Driver
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      # The snapshots of build errors have Unix line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup default "$RUST"
      - run: cargo xtask test
      - run: cargo run --package gigabind-cli -- check-device
        env:
          GIGABIND_DEVICE: ${{ matrix.device }}
