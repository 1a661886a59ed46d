"""Running MkDocs for kbgen's own commands, and saying why it failed."""

import logging
import tempfile
from pathlib import Path

import jinja2
from mkdocs.commands.build import build
from mkdocs.exceptions import MkDocsException

from kbgen.errors import KbgenError
from kbgen.site.plugin.events import BuildRequest, KbgenPlugin
from kbgen.site.plugin.settings import load_settings


def run_mkdocs(request: BuildRequest, out: Path) -> tuple[KbgenPlugin, tuple[str, ...]]:
    """The plugin after its work, and MkDocs' warnings."""
    base = request.base
    if not base.config_ok:
        raise KbgenError("kbgen.yml has errors", "`kbgen validate` lists them")
    logger, log = logging.getLogger("mkdocs"), _Log()
    logger.addHandler(log)
    try:
        with tempfile.TemporaryDirectory(prefix="kbgen-") as empty:
            config = load_settings(base, out, Path(empty))
            plugin = config.plugins["kbgen"]
            assert isinstance(plugin, KbgenPlugin)
            plugin.request = request
            try:
                build(config)
            except KeyboardInterrupt as stop:
                plugin.on_build_error(stop)
                raise
    except (MkDocsException, jinja2.TemplateError, UnicodeError, OSError) as error:
        raise _explained(error, log) from error
    finally:
        logger.removeHandler(log)
    return plugin, tuple(log.messages)


class _Log(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(" ".join(record.getMessage().split()))


def _explained(error: Exception, log: _Log) -> KbgenError:
    """MkDocs logs the cause of a failure, and then raises something vaguer."""
    if isinstance(cause := error.__context__ and error.__context__.__cause__, KbgenError):
        return cause
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        return KbgenError(f"the site could not be written: {error.strerror or error}{where}")
    return KbgenError("; ".join(log.messages[-3:]) or " ".join(str(error).split()))
