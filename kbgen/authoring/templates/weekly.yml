# Upstream changes while the records don't: tags move, commits vanish, cited code is rewritten.
#
# In a public repository, GitHub switches this workflow off after 60 days with no activity. Its page
# under Actions then says so, and a month later so does every page of the site. To switch it on again,
# press "Enable workflow" there, or run `gh workflow enable weekly.yml`.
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
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
        with:
          python-version: "3.12"
<<install>>
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kbgen-
      - name: Verify every receipt again
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
        run: kbgen verify --format github
      - name: List the upstream changes that need a review
        if: ${{ !cancelled() }}
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
        run: kbgen review --check --format github
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: ${{ !cancelled() }}
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}

  # The site gets the new releases, and today as the day of its checks.
  publish:
    uses: ./.github/workflows/publish.yml
    permissions:
      contents: read
      pages: write
      id-token: write
