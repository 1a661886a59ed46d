"""Ids and keys made from people's words."""

import re
import unicodedata

# With a suffix that tells two apart, a name still fits the 255 bytes of common file systems.
_ID_BYTES = 200


def record_id(name: str) -> str:
    """`name` as a file's stem that is read as a record, and is safe in an address."""
    stem = re.sub(r"[^\w.@+-]+", "-", unicodedata.normalize("NFC", name))
    stem = stem.encode()[:_ID_BYTES].decode(errors="ignore").strip(".-")
    return f"{stem}-record".lstrip("-") if stem.lower() in ("", "readme") else stem


def id_of_title(title: str) -> str:
    """The title's first words."""
    words = re.findall(r"\w+(?:\.\w+)*", re.sub("['\u2019]", "", title.lower()))
    return record_id("-".join(words[:10]))


def source_key(name: str) -> str:
    """`name` as a key of `sources`; empty if nothing of it can be one."""
    return re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip("._-")[:100]
