"""Users' and upstream text, made fit for a page and kept as text."""

import re
from html import escape

from markupsafe import Markup

_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ORDINARY = b"\t\n" + bytes(range(32, 127))
_BIDI = re.compile("[\u202a-\u202e\u2066-\u2069]")


def inline(text: str) -> Markup:
    """A field as HTML. Backticks make code; all other markup shows as it was typed."""
    return Markup(_CODE_SPAN.sub(r"<code>\1</code>", escape(text, quote=False)))


def plain(text: str) -> str:
    """A field on one line, for places that can't show code as code."""
    return " ".join(_CODE_SPAN.sub(r"\1", text).split())


def brief(text: str, width: int) -> str:
    """`text` on one line, cut at a word."""
    text = " ".join(text.split())
    if len(text) <= width:
        return text
    kept = (text[:width].rpartition(" ")[0] or text[:width]).rstrip(".,;:")
    return kept + "`" * (kept.count("`") % 2 > text.count("`") % 2) + "…"


def sentence(message: str) -> str:
    """A check's message, which has neither capital nor full stop, as a sentence."""
    first = message.partition(" ")[0]
    # A message may open with a tag or a path, whose case matters.
    if first.isalpha():
        message = message[0].upper() + message[1:]
    return message if message.endswith((".", "?", "!", "…")) else f"{message}."


def fit_text(text: str) -> str:
    """`text` as a page would show it, for a data file that a page reads."""
    return encoded(text).decode()


def encoded(text: str) -> bytes:
    """UTF-8 that HTML and XML parsers accept, in which no character reorders its neighbours."""
    data = text.encode(errors="surrogatepass")
    unusual = data.translate(None, _ORDINARY).decode(errors="surrogatepass")
    if not _UNFIT.search(unusual) and not _BIDI.search(unusual):
        return data
    text = _BIDI.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)
    return _UNFIT.sub("\ufffd", text).encode()
