# `make test` or `make site` makes the environment that this uses.
repos:
  - repo: local
    hooks:
      - id: kbgen-validate
        name: kbgen validate
        entry: .venv/bin/kbgen validate
        language: system
        pass_filenames: false
        always_run: true
