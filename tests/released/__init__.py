"""What each release's manual showed keeps working, and what its users stored opens whole.

`fixtures/` holds a made-up upstream, and a folder for each release:

- `base/` uses every field that the release had. That release wrote its pin, its reviews,
  `raises.md` and the saved probe results.
- `evidence.pack` and `findings.json` are what the release made from that base.
- `own-base.tar.gz` is this repository's `kbgen.yml` and `findings/` at the release.
- `promises.yml` is what `surface.py` saw of the release.

Never rewrite these with newer code to make a test pass. To break a promise on purpose, delete
its line from `promises.yml`, and give the upgrade step in CHANGELOG.md.
"""
