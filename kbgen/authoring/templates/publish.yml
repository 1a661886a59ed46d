# In the repository's settings, under Pages, set the source to GitHub Actions.
name: Publish
on:
  push:
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: pages-${{ github.ref }}
jobs:
  build:
    if: github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
<<install>>
      - id: pages
        uses: actions/configure-pages@v6
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kbgen-
      # If a source is down, this fails, and the site stays as it was.
      - name: Verify and build
        env:
          KBGEN_TOKEN: ${{ github.token }}
          KBGEN_TOKEN_URL: ${{ github.server_url }}
          SITE_URL: ${{ steps.pages.outputs.base_url }}
        run: kbgen build --require-upstream --url "$SITE_URL"
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: ~/.cache/kbgen
          key: kbgen-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: build
  deploy:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
