"""What commit 8b4d1b2 released keeps working. Additions pass; removals and changes fail.

`promises.yml` is what `surface.py` saw of that commit. `fixtures/` holds a made-up upstream and a
base about it. That commit wrote the base's pin, `raises.md`, the probe results and `evidence.pack`.
Never rewrite either with newer code to make a test pass.
"""
