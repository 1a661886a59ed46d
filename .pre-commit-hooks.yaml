# It reads the whole base, not only the staged files: deleting a record can break another.
- id: kbgen-validate
  name: kbgen validate
  description: Check records against the schema and each other, without a network.
  entry: kbgen validate
  language: python
  pass_filenames: false
  always_run: true

# For readers of a site. Name it in kbgen-audit.toml, or in `args`: [--from, "https://findings.example.org/"].
# It reads the whole project: a manifest can only be judged beside its lock file, and a requirements
# file may have any name.
- id: kbgen-audit
  name: kbgen audit
  description: Check a project's dependencies against a published site's findings.
  entry: kbgen audit
  language: python
  pass_filenames: false
  files: |
    (?xi)(^|/)(
      [^/]+\.(lock|lockb|txt|in|pip|mod) | [^/]*(requirements|constraints).*
      | tox\.ini | (pyproject|cargo|hatch|tox|kbgen-audit|pylock(\.[^/]+)?)\.toml | pipfile | setup\.(py|cfg)
      | (package|package-lock|npm-shrinkwrap|[^/]*(bom|cdx|cyclonedx|spdx)[^/]*)\.json
      | pnpm-lock\.yaml | go\.(mod|sum|work)
    )$
