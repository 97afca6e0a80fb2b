name: venn
description: Diff two data files or lake tables by key, and fail when more has changed than a budget allows

inputs:
  left:
    description: The data before. Leave it out with `against`
  right:
    description: The data after
  against:
    description: A baseline from `venn snapshot`, in place of `left`
  key:
    description: The columns that identify a row, separated by commas
  max-diff:
    description: What may differ, such as `0.1%` or `removed=0`. One budget a line
  min-rows:
    description: Fail if either side has fewer rows
  columns:
    description: Compare only these columns. Globs, separated by commas
  ignore-columns:
    description: Leave these columns out. Globs, separated by commas
  where:
    description: Compare only the rows that match. One predicate a line
  tolerance:
    description: Forgive numbers this close, such as `price=0.01`. One tolerance a line
  float-precision:
    description: Round numbers to this many decimal places
  timestamp-precision:
    description: Cut times down to `s`, `ms`, `us` or `ns`
  mask:
    description: Show these columns' values only as tokens. Globs, separated by commas
  left-label:
    description: What the reports call the left side
  right-label:
    description: What the reports call the right side
  keyless:
    description: If `true`, compare whole rows, as multisets
  trim:
    description: If `true`, ignore white space around text
  ignore-case:
    description: If `true`, ignore the case of text
  allow-schema-change:
    description: If `true`, a difference in schema does not fail the step
  args:
    description: More flags for venn. Quotes group words, and nothing is expanded

outputs:
  verdict:
    description: One of `identical`, `within_budget`, `different` and `error`
    value: ${{ steps.diff.outputs.verdict }}
  added:
    description: Rows that only the right side has
    value: ${{ steps.diff.outputs.added }}
  removed:
    description: Rows that only the left side has
    value: ${{ steps.diff.outputs.removed }}
  changed:
    description: Rows whose values differ
    value: ${{ steps.diff.outputs.changed }}
  unchanged:
    description: Rows that are the same
    value: ${{ steps.diff.outputs.unchanged }}
  markdown-report:
    description: The path of the Markdown report
    value: ${{ steps.diff.outputs.markdown-report }}
  html-report:
    description: The path of the HTML report
    value: ${{ steps.diff.outputs.html-report }}
  json-report:
    description: The path of the JSON result
    value: ${{ steps.diff.outputs.json-report }}

runs:
  using: composite
  steps:
    - name: Save the job's PATH
      shell: bash
      # The runner prepends each line of GITHUB_PATH, so they are in reverse. Git Bash has a PATH of its own.
      run: |
        if [ "$RUNNER_OS" = Windows ]; then
          node -p 'path.dirname(process.execPath)' 2>/dev/null || true
        else
          echo "$PATH" | awk -F: '{ for (i = NF; i > 0; i--) print $i }'
        fi > "$RUNNER_TEMP/venn-job-path"
    - uses: actions/setup-node@v7
      with:
        node-version: 26
        package-manager-cache: false
    - name: Build venn
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        if [ ! -f dist/action.cjs ]; then
          npm ci --workspaces=false --include=dev --ignore-scripts --no-audit --no-fund
          npm run build:program
        fi
    - name: Diff
      id: diff
      shell: bash
      run: node "$GITHUB_ACTION_PATH/dist/action.cjs"
      env:
        VENN_INPUTS: ${{ toJSON(inputs) }}
    - name: Put the job's own Node first again
      if: always()
      shell: bash
      run: cat "$RUNNER_TEMP/venn-job-path" >> "$GITHUB_PATH"
