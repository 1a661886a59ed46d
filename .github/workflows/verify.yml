# Fails when a receipt fails or is unchecked. The weekly run notices what upstream has changed.
name: Verify
on:
  push:
  pull_request:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: requirements/runtime.txt
      - name: Install kbgen
        run: pip install -r requirements/runtime.txt .
      - name: Verify every receipt
        run: kbgen verify --format github
      - name: Report drift in the newest releases
        if: ${{ !cancelled() && github.event_name == 'schedule' }}
        run: kbgen drift --format github

  # The same results as code scanning alerts, which stay open until they are mended.
  alerts:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install kbgen
        run: pip install -r requirements/runtime.txt .
      - name: Verify
        run: kbgen verify --format sarif --allow-unchecked > kbgen.sarif || [ $? -eq 1 ]
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: kbgen.sarif
