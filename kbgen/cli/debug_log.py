"""`--debug`: the reasons behind kbgen's guesses and verdicts, for a bug report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from kbgen.report.terminal import one_line


class _OneLine(logging.Formatter):
    """Messages hold upstream's text, which must not reach a terminal as it is."""

    def format(self, record: logging.LogRecord) -> str:
        from kbgen.records.scalars import redact

        module = record.name.removeprefix("kbgen.")
        return f"debug[{module}]: {one_line(redact(record.getMessage()))}"


@contextmanager
def debug_log(is_wanted: bool) -> Iterator[None]:
    logger = logging.getLogger("kbgen")
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    level = logger.level
    if is_wanted:
        logger.addHandler(handler)
        logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
