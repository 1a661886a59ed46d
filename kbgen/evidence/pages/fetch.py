"""Fetching a web page's text, or saying why what came is not the page."""

import datetime as dt
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import quote, urljoin, urlsplit

from kbgen import limits
from kbgen.evidence.download import DownloadError, DownloadTooLargeError
from kbgen.evidence.pages.addresses import PrivateAccess, secret_parameter, without_secrets
from kbgen.evidence.pages.html_page import HtmlPage, codec
from kbgen.evidence.pages.request import PageAnswer, PrivateAddressError, request_page
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.saved_pages import PageType, WebPage, page_address
from kbgen.records.scalars import redact_url

# Few enough that one vendor's site doesn't take it for an attack.
_AT_ONCE = 4
_HTML = ("text/html", "application/xhtml+xml")
_MARKDOWN = ("text/markdown", "text/x-markdown")
_OTHER_TEXT = ("application/json", "application/yaml", "application/xml")
_GONE = (404, 410)
_NEEDS_LOGIN = (401, 407)
_LOGIN_PATH = re.compile(r"/(?:log|sign)[-_]?in(?:\.\w+)?/?$|/oauth2?/(?:v[\d.]+/)?auth", re.I)
_OTHER_COPY = "cite a public address that has the text itself, such as the page's Markdown"
_PRIVATE_HINT = "if you trust this record, pass --allow-host HOST or --allow-private"


class PageError(UnavailableError):
    """A page can't be had. `reason` reads after "the page can't be read: "."""

    def __init__(self, reason: str, hint: str | None = None, is_gone: bool = False) -> None:
        super().__init__(reason, hint)
        self.is_gone = is_gone
        """The server says that there is no such page."""


def fetch_pages(
    urls: Iterable[str], access: PrivateAccess, now: dt.datetime, progress: Callable[[str], None]
) -> dict[str, WebPage | PageError]:
    """Each page or its error, by `page_address`. A page is fetched once."""

    def page_or_error(address: str) -> WebPage | PageError:
        try:
            return fetch_page(address, access, now)
        except PageError as error:
            return error

    addresses = list(dict.fromkeys(map(page_address, urls)))
    pages: dict[str, WebPage | PageError] = {}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for address, page in zip(addresses, pool.map(page_or_error, addresses), strict=True):
            pages[address] = page
            progress(f"Fetching pages ({len(pages):,} of {len(addresses):,})")
    return pages


def fetch_page(url: str, access: PrivateAccess, now: dt.datetime) -> WebPage:
    """Raises PageError."""
    address = page_address(redact_url(url))
    if not address.isprintable():
        raise PageError("its address has a control character", "copy the address again")
    if name := secret_parameter(address):
        raise PageError(f"its address holds a credential, `{name}`", _OTHER_COPY)
    redirects: list[str] = []
    try:
        page_type, text = _follow(address, access, redirects)
        page = WebPage(address, now, page_type, text, tuple(redirects))
        if len(page.as_copy().encode(errors="surrogatepass")) > limits.PAGE_COPY_BYTES:
            raise DownloadTooLargeError(limits.PAGE_COPY_BYTES)
        return page
    except DownloadError as error:
        reason = error.why
        if redirects:
            reason += f" (after a redirect to {redirects[-1]})"
        raise PageError(reason, _hint(error, access), error.status in _GONE) from None


def _hint(error: DownloadError, access: PrivateAccess) -> str:
    if not isinstance(error, PrivateAddressError):
        return f"check the address, or {_OTHER_COPY}"
    if access.if_typed:
        return "if you meant that address, cite it directly"
    return _PRIVATE_HINT


def _follow(address: str, access: PrivateAccess, redirects: list[str]) -> tuple[PageType, str]:
    """The type and text at the end of the redirects, each of which is added to `redirects`."""
    while len(redirects) <= limits.PAGE_REDIRECTS:
        answer = request_page(address, access)
        if answer.is_from_public:
            access = replace(access, if_typed=False)
        target = answer.location
        if not target:
            _require_success(answer)
            if answer.media_type not in _HTML:
                return _plain_type(answer, address), _plain_text(answer)
            html = HtmlPage(answer.content, answer.charset)
            target = html.forwards_to
            if not target:
                if why := html.why_not_content():
                    raise DownloadError(why)
                return "html", _as_saved(html.text)
        address = _redirected(address, target)
        redirects.append(without_secrets(address))
        if _LOGIN_PATH.search(urlsplit(address).path) and urlsplit(address).query:
            raise DownloadError("it is a login page")
    raise DownloadError(f"it redirects more than {limits.PAGE_REDIRECTS} times")


def _redirected(address: str, target: str) -> str:
    try:
        joined = urljoin(address, quote(target, safe="%/:?#[]@!$&'()*+,;=~", errors="replace"))
    except ValueError:
        raise DownloadError("it redirects to something that is not an address") from None
    if len(joined) > limits.URL_CHARS:
        raise DownloadError(f"it redirects to an address of over {limits.URL_CHARS} characters")
    return page_address(redact_url(joined))


def _require_success(answer: PageAnswer) -> None:
    if answer.status in _NEEDS_LOGIN:
        raise DownloadError(f"it asks for a login (it answered {answer.status})", answer.status)
    if answer.status != 200:
        raise DownloadError(f"it answered {answer.status}", answer.status)


def _plain_type(answer: PageAnswer, address: str) -> PageType:
    is_named_markdown = urlsplit(address).path.lower().endswith((".md", ".mdx", ".markdown"))
    # Many servers know no type for Markdown.
    is_untyped = answer.media_type in ("text/plain", "application/octet-stream")
    if answer.media_type in _MARKDOWN or (is_named_markdown and is_untyped):
        return "markdown"
    if answer.media_type.startswith("text/") or answer.media_type in _OTHER_TEXT:
        return "text"
    raise DownloadError(f"it is {answer.media_type}, and not HTML, Markdown or plain text")


def _plain_text(answer: PageAnswer) -> str:
    encoding = codec(answer.charset)
    try:
        text = answer.content.decode(encoding)
    except (ValueError, LookupError):
        raise DownloadError(f"it is not {encoding} text") from None
    return _as_saved(text.removeprefix("\ufeff"))


def _as_saved(text: str) -> str:
    if not text.strip():
        raise DownloadError("it has no text")
    if re.search("[\x00\ud800-\udfff]", text):
        raise DownloadError("it is not text")
    text = re.sub(r"\r\n?", "\n", text)
    return text.removesuffix("\n") + "\n"
