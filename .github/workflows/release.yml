name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci
      - name: Check that the tag is the version
        run: test "v$(node dist/venn.cjs --version)" = "$GITHUB_REF_NAME"
      - run: npm test
      - run: npm run test:ship -- package
      - run: npm pack
      - uses: actions/upload-artifact@v7
        with:
          name: package
          path: venn-diff-*.tgz

  executable:
    strategy:
      matrix:
        # Node does not support single executables on macOS x64.
        include:
          - { os: ubuntu-24.04, target: linux-x64 }
          - { os: ubuntu-24.04-arm, target: linux-arm64 }
          - { os: macos-latest, target: macos-arm64 }
          - { os: windows-latest, target: windows-x64 }
          - { os: windows-11-arm, target: windows-arm64 }
    runs-on: ${{ matrix.os }}
    env:
      NAME: venn-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci
      - name: Build it, and test it alone
        run: npm run test:ship -- executable
      - name: Archive it
        run: |
          mkdir "$NAME"
          cp LICENSE dist/THIRD-PARTY-LICENSES.txt dist/NODE-LICENSE.txt "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            cp dist/venn.exe "$NAME" && 7z a "$NAME.zip" "$NAME"
          else
            cp dist/venn "$NAME" && tar -czf "$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            venn-*.tar.gz
            venn-*.zip

  image:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: image-x64 }
          - { os: ubuntu-24.04-arm, target: image-arm64 }
    runs-on: ${{ matrix.os }}
    env:
      NAME: venn-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - run: docker build --tag venn .
      - run: docker run --rm -v "$PWD/fixtures:/data" venn orders-before.parquet orders-after.csv --key order_id --max-diff 4
      - run: docker save venn | gzip > "$NAME.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: venn-*.tar.gz

  publish:
    needs: [package, executable, image]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum venn-* > checksums.txt
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes venn-* checksums.txt
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
