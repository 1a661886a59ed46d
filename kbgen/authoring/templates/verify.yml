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
      - name: Verify what the pull request changes
        run: kbgen verify --format github --changed-since "origin/$GITHUB_BASE_REF"
