name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          cache: npm
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
      - run: npm run test:ship

  action:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - run: node --version > "$RUNNER_TEMP/node-before"
        shell: bash
      - uses: ./
        id: venn
        with:
          left: fixtures/orders-before.parquet
          right: fixtures/orders-after.csv
          key: order_id
          max-diff: 4
      - if: steps.venn.outputs.verdict != 'within_budget' || steps.venn.outputs.changed != '2'
        run: exit 1
      - name: Check that the job keeps its own Node
        run: test "$(node --version)" = "$(cat "$RUNNER_TEMP/node-before")"
        shell: bash

  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: docker build --tag venn .
      - run: docker run --rm -v "$PWD/fixtures:/data" venn orders-before.parquet orders-after.csv --key order_id --max-diff 4
