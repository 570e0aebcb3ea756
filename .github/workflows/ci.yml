name: CI

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  RUST_VERSION: "1.100"

jobs:
  linux:
    name: All checks (Linux)
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install "$RUST_VERSION" --profile minimal
          rustup default "$RUST_VERSION"
      - uses: astral-sh/setup-uv@v7
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      # Brings Redis to the tests, and Compose to .ci/with-docker.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  test:
    name: Tests (${{ matrix.runner }})
    if: github.event_name != 'schedule'
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install "$RUST_VERSION" --profile minimal
          rustup default "$RUST_VERSION"
      - uses: astral-sh/setup-uv@v7
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: cargo test --workspace

  package:
    name: Package
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install "$RUST_VERSION" --profile minimal
          rustup default "$RUST_VERSION"
      - run: cargo package --locked -p cf-integration-schema -p cf-integration-wire -p cf-integration

  # These images move without a commit here, so they gate no pull request.
  published-images:
    name: Published ContextForge images
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install "$RUST_VERSION" --profile minimal
          rustup default "$RUST_VERSION"
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - id: install
        run: cargo install --path . --locked
      - name: Probe the control plane
        run: cf-integration probe --runtime docker --lane controlplane
      - name: Probe the data plane
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: cf-integration probe --runtime docker --lane dataplane --standalone
      - name: Hold the release of the embedded baselines to them
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          CF_CONTROLPLANE_VERSION: v1.1.0
        run: |
          cf-integration stack down --volumes
          cf-integration conformance run --runtime docker --lane controlplane --client-era dual --server-era dual
      # No baseline is for these, so their findings are recorded, and only an outage fails the step.
      - name: Record the findings of the newest images
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: >-
          cf-integration conformance run --runtime docker --results-dir reports/newest
          --output-dir reports/newest/report --baseline-dir reports/newest/baselines --bless
      - name: Stop what is left
        if: ${{ always() && steps.install.outcome == 'success' }}
        run: cf-integration stack down --volumes
      # The rest of .integration holds secrets.
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: conformance
          include-hidden-files: true
          path: |
            .integration/conformance
            reports
