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
      - name: Verify every receipt again
        run: kbgen verify --format github
      - name: Report drift in the newest releases
        if: ${{ !cancelled() }}
        run: kbgen drift --format github
