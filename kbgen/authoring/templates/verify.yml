# A pull request is only verified, never built: mkdocs.yml can run code.
name: Verify
on: pull_request
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
<<install>>
      # A pull request reads the cache, and never saves it.
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kbgen-
      - name: Verify what the pull request changes
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
        run: kbgen verify --format github --changed-since "origin/$GITHUB_BASE_REF"
