# `kbgen build` and `mkdocs build` give the same site. Its title and address are in kbgen.yml.
site_name: Harness findings
docs_dir: site
site_dir: build
theme: material
plugins:
  - kbgen
nav:
  - Method: method.md
