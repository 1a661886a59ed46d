"""`python -m kbgen`."""

from kbgen.cli.main import script

script()
