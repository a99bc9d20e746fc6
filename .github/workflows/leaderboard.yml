# docs/publishing.md explains this workflow.
name: leaderboard

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

# Plugins are code from pull requests. Only the publish job, which runs none of it, may write.
permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  PYTHON_VERSION: "3.11"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    # The leaderboard is computed on Linux, so a failure elsewhere shows but does not hold it back.
    continue-on-error: ${{ matrix.os != 'ubuntu-latest' }}
    timeout-minutes: 60
    env:
      # The tests write and read their files and the command's output as UTF-8.
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.PYTHON_VERSION }}
          cache: pip
      - name: Install the OpenMP library that LightGBM needs
        if: ${{ runner.os == 'macOS' }}
        run: brew install libomp
      - name: Install
        run: |
          pip install torch --index-url https://download.pytorch.org/whl/cpu
          pip install -e ".[dev,selectors]"
      - name: Test
        run: pytest -n 2
      - name: Check the committed pages against the committed records
        if: ${{ runner.os == 'Linux' }}
        run: fsbench leaderboard leaderboard --check

  benchmark:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 350
    env:
      # A pull request is checked out as a merge, whose first parent is the branch that it would change.
      BASE: ${{ github.event_name == 'pull_request' && 'HEAD^1' || 'HEAD' }}
      FSBENCH_CACHE: ${{ github.workspace }}/.cache/data
      PUBLISHED: .cache/published
      REQUIRED_DATA: CLL_SUB_111
      PAPER_SELECTORS: fsso fisher relieff mi ilfs trc rlsr inf-fs lrlmr dgufs
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.PYTHON_VERSION }}
          cache: pip
      - name: Install
        run: pip install -e ".[selectors]"

      - name: Restore the data
        uses: actions/cache@v5
        with:
          path: ${{ env.FSBENCH_CACHE }}
          key: data-${{ hashFiles('datasets/fsbench_datasets/*.toml', 'leaderboard/pins.toml') }}
          restore-keys: data-
      - name: Identify the committed records
        id: committed
        run: |
          tree=$(git rev-parse "$BASE:leaderboard/records")
          echo "tree=$tree" >> "$GITHUB_OUTPUT"
      - name: Restore the records last published from them
        id: restored
        uses: actions/cache/restore@v5
        with:
          path: ${{ env.PUBLISHED }}
          key: records-${{ steps.committed.outputs.tree }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: records-${{ steps.committed.outputs.tree }}-
      - name: Start from the published records
        run: |
          if [ ! -d "$PUBLISHED/records" ]; then
            mkdir -p "$PUBLISHED"
            git archive "$BASE:leaderboard" records | tar -x -C "$PUBLISHED"
          fi
          cp -R "$PUBLISHED/records" leaderboard/
          # The records that a pull request itself adds, changes or removes come last.
          changed() { git diff -z --name-only --no-renames --diff-filter="$1" "$BASE" HEAD -- leaderboard/records; }
          changed d | xargs -0 -r git restore --
          changed D | xargs -0 -r rm -f --

      - name: Fetch the data set that has no committed records
        run: fsbench fetch "$REQUIRED_DATA"
      - name: Compute the missing and stale cells
        id: computed
        run: |
          # Stop 50 minutes before the job's limit, so that the finished cells can be kept for the next run.
          deadline=$((SECONDS + ${COMPUTE_SECONDS:-18000}))
          status=0
          compute() {
            if ((SECONDS < deadline)); then
              timeout --foreground "$((deadline - SECONDS))" fsbench run "$@" --out leaderboard || status=$?
            fi
          }
          compute --all
          selectors=()
          for name in $PAPER_SELECTORS; do selectors+=(-s "$name"); done
          for protocol in paper tuned; do
            compute --suite paper --protocol "$protocol" "${selectors[@]}"
          done
          if ((SECONDS >= deadline)); then
            echo "::error::Time ran out. On main, the next run of the workflow goes on from here."
            exit 1
          fi
          exit "$status"
      - name: Write the job summary
        # A failed cell fails the job, and the summary gives its reason.
        if: ${{ !cancelled() && steps.computed.outcome != 'skipped' }}
        run: fsbench leaderboard leaderboard --against "$PUBLISHED" >> "$GITHUB_STEP_SUMMARY"
      - name: Require the rows of the fetched data set
        run: |
          fsbench export leaderboard > "$RUNNER_TEMP/results.csv"
          python - "$RUNNER_TEMP/results.csv" "$REQUIRED_DATA" <<'END'
          import csv, sys
          with open(sys.argv[1], newline="", encoding="utf-8") as file:
              rows = [row for row in csv.DictReader(file) if row["dataset"] == sys.argv[2]]
          missing = {"fair", "paper", "tuned"} - {row["protocol"] for row in rows if row["status"] == "ok"}
          if missing:
              sys.exit(f"{sys.argv[2]} has no results under: {', '.join(sorted(missing))}")
          END
      - name: Keep the pages and records
        if: ${{ !cancelled() && steps.computed.outcome != 'skipped' }}
        uses: actions/upload-artifact@v6
        with:
          name: leaderboard
          overwrite: true
          path: |
            leaderboard
            !leaderboard/cache
            !leaderboard/logs

      - name: Set the records aside for the next run
        if: ${{ !cancelled() && steps.computed.outcome != 'skipped' && github.ref == 'refs/heads/main' }}
        id: aside
        run: |
          rm -r "$PUBLISHED/records"
          cp -R leaderboard/records "$PUBLISHED/"
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && steps.aside.outcome == 'success' }}
        with:
          path: ${{ env.PUBLISHED }}
          key: ${{ steps.restored.outputs.cache-primary-key }}

  publish:
    needs: benchmark
    if: ${{ github.ref == 'refs/heads/main' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployed.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: leaderboard
          path: leaderboard
      - name: Read the pages as GitHub's own Markdown
        run: |
          printf '%s\n' 'title: fsbench' 'markdown: GFM' > leaderboard/_config.yml
      - uses: actions/configure-pages@v6
      - uses: actions/jekyll-build-pages@v1
        with:
          source: leaderboard
          destination: _site
      - uses: actions/upload-pages-artifact@v5
      - uses: actions/deploy-pages@v5
        id: deployed
