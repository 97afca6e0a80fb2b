name: Speed

on:
  pull_request:
    paths: [src/**, cmd/**, bench/**, package-lock.json]

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      # The checkout is the pull request merged into its base, which is its first parent.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          cache: npm
      - run: npm ci
      - run: npm run --silent bench -- --compare HEAD^1 --rounds 5 --threads 2 | tee -a "$GITHUB_STEP_SUMMARY"
        # Naming the shell turns on pipefail, so that a slowdown fails the step.
        shell: bash
