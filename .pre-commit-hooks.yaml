# It reads the whole base, not only the staged files: deleting a record can break another.
- id: kbgen-validate
  name: kbgen validate
  description: Check records against the schema and each other, without a network.
  entry: kbgen validate
  language: python
  pass_filenames: false
  always_run: true
