"""Citing an ordinary web page, which with a quote saves a copy of it."""

from kbgen.authoring.citing.citer import Citer
from kbgen.errors import KbgenError
from kbgen.records.config import CONFIG_NAME
from kbgen.tracking.page_quotes import is_whole, passage_in

_UNSAVED = "this is a web page, which git can't check"


def cite_web_page(citer: Citer, url: str, quote: str | None) -> None:
    """Add the page's copy to the citer's new files, or warn that there is none."""
    if citer.scope.at:
        hint = "if it shows a changelog, list it in that source's `changelog.urls`"
        raise KbgenError("--at doesn't apply to a web page", hint)
    if not quote:
        citer.warnings.append(f"{_UNSAVED}; with --quote, kbgen saves a copy to check it by")
    elif not (citer.base.root / CONFIG_NAME).exists():
        citer.warnings.append(f"{_UNSAVED}, and there is no knowledge base here to save a copy in")
    elif citer.options.offline:
        citer.warnings.append(f"{_UNSAVED}; `kbgen pin --pages` saves a copy once you are online")
    else:
        _save_copy(citer, url, quote)


def _save_copy(citer: Citer, url: str, quote: str) -> None:
    # Imported here, since the HTTP and HTML libraries would slow every other citation.
    from kbgen.authoring.save_pages import copy_to_cite

    citer.options.progress(f"Fetching {url}")
    page, new_file = copy_to_cite(citer.base.root, url, quote)
    if new_file:
        citer.new_files.append(new_file)
    if page.redirects:
        citer.notes.append(f"it redirects to {page.final_url}")
    citer.notes.append(f"the page's copy is {page.file}")
    passage = passage_in(quote, page)
    if passage and not is_whole(passage):
        citer.warnings.append("the quote matches only part of a word or a number")
