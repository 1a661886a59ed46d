# Upstream changes while the records don't: tags move, commits vanish, cited code is rewritten.
name: Weekly
on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  recheck:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
<<install>>
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kbgen-
      - name: Verify every receipt again
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
        run: kbgen verify --format github
      - name: List the findings that need a review in the newest release
        if: ${{ !cancelled() }}
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
        run: kbgen review --check --format github
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}
