name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup default stable
      - run: cargo build --release --locked
      - name: Run the demo with the binary that ships
        run: target/release/scratchpad demo
      - name: Pack
        env:
          TARGET: ${{ matrix.target }}
        run: |
          name="scratchpad-$GITHUB_REF_NAME-$TARGET"
          mkdir -p dist "$name"
          cp -R target/release/scratchpad README.md LICENSE man contrib "$name"
          tar -czf "dist/$name.tar.gz" "$name"
      - name: Build the Debian package
        if: runner.os == 'Linux'
        run: |
          cargo install --locked cargo-deb
          cargo deb --no-build --output dist/
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Publish
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum scratchpad* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --generate-notes ./*
