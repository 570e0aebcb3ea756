name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUST_VERSION: "1.100"

jobs:
  build:
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: cf-integration${{ contains(matrix.target, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: ${{ env.RUST_VERSION }}
          target: ${{ matrix.target }}
          manylinux: 2_28
          args: --release --out wheels
      - name: Take the program from the same build
        run: |
          mkdir stage dist
          cp wheels/*.whl dist/
          cp "target/$TARGET/release/$PROGRAM" LICENSE README.md stage/
      - name: Try both outside the checkout
        run: |
          wheels=("$PWD"/dist/*.whl)
          program="$PWD/stage/$PROGRAM"
          try() {
            cd "$(mktemp -d)"
            version=$("$@" --version)
            if [[ $version != "cf-integration ${GITHUB_REF_NAME#v}" ]]; then
              echo "::error::The tag is $GITHUB_REF_NAME, but the program is $version"
              exit 1
            fi
            "$@" check --lane fixture-direct --skip conformance
          }
          try "$program"
          try uvx --from "${wheels[0]}" cf-integration
      - name: Make the archive
        working-directory: stage
        run: |
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "../dist/cf-integration-$TARGET.zip" "$PROGRAM" LICENSE README.md
          else
            COPYFILE_DISABLE=1 tar -czf "../dist/cf-integration-$TARGET.tar.gz" "$PROGRAM" LICENSE README.md
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/
          if-no-files-found: error

  publish:
    name: Publish
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Add the plugins and the checksums
        working-directory: dist
        run: |
          archives=(cf-integration-*)
          wheels=(*.whl)
          test "${#archives[@]}" -eq 6
          test "${#wheels[@]}" -eq 6
          cp ../plugins/dist/*.wasm .
          sha256sum -- "${archives[@]}" "${wheels[@]}" *.wasm >SHA256SUMS
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/SHA256SUMS
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          options=(--verify-tag --generate-notes)
          if [[ $GITHUB_REF_NAME == *-* ]]; then options+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${options[@]}" dist/*
