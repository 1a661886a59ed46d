"""What the commands that edit need of kbgen.yml."""

from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.phrasing import did_you_mean
from kbgen.records.base import Base, read_config
from kbgen.records.config import CONFIG_NAME


def settings_only(root: Path, text: str | None = None) -> Base:
    """The base without its records; `text` stands in for kbgen.yml."""
    config, lines, problems = read_config(root, text)
    is_whole = all(found.severity != "error" for found in problems)
    return Base(root, config, lines, is_whole, (), {}, (), tuple(problems))


def require_settings(base: Base) -> None:
    """Stop unless kbgen.yml was read whole: an edit must not rest on a part of it."""
    for found in base.problems:
        if not base.config_ok and found.file == CONFIG_NAME and found.severity == "error":
            raise KbgenError(f"{CONFIG_NAME}:{found.line}: {found.message}", found.hint)


def source_named(base: Base, name: str | None) -> str:
    """The key of the source that `name` means; without a name, of the only source."""
    sources = base.config.sources
    listed = f"the sources are {', '.join(sources)}" if sources else f"add one to {CONFIG_NAME}"
    if name is None:
        if len(sources) != 1:
            raise KbgenError("say which source, with --source", listed)
        return next(iter(sources))
    if key := base.config.source_id(name):
        return key
    raise KbgenError(f"there is no source `{name}`", did_you_mean(name, sources) or listed)
