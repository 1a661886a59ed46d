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
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kbgen-
      - name: Verify every receipt
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
        run: kbgen verify --format github
      - name: List the findings that need a review in the newest release
        if: ${{ !cancelled() && github.event_name == 'schedule' }}
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
        run: kbgen review --check --format github
      # A pull request reads the cache, and never saves it.
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && github.event_name != 'pull_request' }}
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}

  # The same results as code scanning alerts, which stay open until they are mended.
  alerts:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read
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
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kbgen-
      - name: Verify
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
        run: kbgen verify --format sarif --allow-unchecked > kbgen.sarif || [ $? -eq 1 ]
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: kbgen.sarif
