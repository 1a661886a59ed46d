# It reads the whole base, not only the staged files: deleting a record can break another.
- id: kbgen-validate
  name: kbgen validate
  description: Check records against the schema and each other, without a network.
  entry: kbgen validate
  language: python
  pass_filenames: false
  always_run: true

# For readers of a site. Name it in `args`: [--from, "https://findings.example.org/"].
- id: kbgen-audit
  name: kbgen audit
  description: Check the lock files in a commit against a published site's findings.
  entry: kbgen audit
  language: python
  require_serial: true
  files: |
    (?xi)(^|/)(
      (uv|poetry|yarn|[^/]+\.py)\.lock | pylock(\.[^/]+)?\.toml | pnpm-lock\.yaml
      | (package-lock|npm-shrinkwrap|s?bom|[^/]+\.(cdx|s?bom))\.json
      | requirements[^/]*\.(txt|lock) | [^/]+[-_.]requirements\.txt | requirements/[^/]+\.txt
    )$
