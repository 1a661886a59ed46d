"""Values as YAML that a person would be content to have typed."""

import re
from typing import Any

import yaml

from kbgen.records.yaml_reader import ODD_BREAK

_WIDTH = 96
# Longer text is folded, since its key and its indent take the rest of the line.
_LONGEST_UNFOLDED = _WIDTH - 16
# A hash has 64 digits, and nothing longer is taken for a number or a version.
_LONGEST_NUMBER = 69
_NEVER_FOLDED = 2**30
# PyYAML leaves `695e0514` bare, and an editor's YAML 1.2 parser then takes it for a number.
_LIKE_A_NUMBER = re.compile(r"[\d.]+(?:e\d+)?|v?\d[\w.-]*\.\d+", re.I)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def write_plain(self, text: str, split: bool = True) -> None:
        super().write_plain(text, False)

    def write_single_quoted(self, text: str, split: bool = True) -> None:
        super().write_single_quoted(text, False)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        super().write_double_quoted(text, False)


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = None
    if ODD_BREAK.search(text) or text[:1].isspace() or text.endswith("\n\n"):
        style = '"'
    elif "\n" in text.rstrip():
        style = "|"
    elif "\n" in text or (len(text) > _LONGEST_UNFOLDED and " " in text):
        style = ">"
    elif len(text) <= _LONGEST_NUMBER and _LIKE_A_NUMBER.fullmatch(text):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _on_one_line(dumper: _Dumper, items: tuple[Any, ...]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(tuple, _on_one_line)


def block(value: dict[str, Any] | list[Any]) -> str:
    """Lines, each ended. A tuple is written as a list on one line."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH)


def flow(value: Any) -> str:
    """One line that may stand wherever a value may."""
    text = yaml.dump(
        (value,), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NEVER_FOLDED
    )
    # It was written as a list's only item, which is how PyYAML is made to use one line.
    return text.strip().removeprefix("[").removesuffix("]")


def as_read(value: Any) -> Any:
    """`value` as kbgen's reader returns it once written: only text, lists and mappings."""
    if isinstance(value, dict):
        return {key: as_read(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_read(item) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
