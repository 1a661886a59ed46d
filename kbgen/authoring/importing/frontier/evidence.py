"""A finding's receipts: those that it lists, and the addresses under its `Receipt` heading."""

from typing import Any

from pydantic import ValidationError

from kbgen.authoring.importing.frontier import labels
from kbgen.authoring.importing.frontier.original import Original, listed
from kbgen.authoring.importing.inputs import tidy_keys
from kbgen.records.models import Receipt

Fields = dict[str, Any]


def take_receipts(original: Original) -> None:
    by_url: dict[str, Fields] = {}
    for name in ("evidence", "receipts"):
        entries = listed(original.extra.pop(name, None))
        left_over = [rest for entry in entries if (rest := _add(by_url, entry))]
        if left_over:
            original.extra[name] = left_over
    for url in labels.receipt_urls(original.item.body, 1):
        if _read(url):
            by_url.setdefault(url, {"url": url})
    if by_url:
        original.fields["receipts"] = [_shortest(receipt) for receipt in by_url.values()]


def _add(by_url: dict[str, Fields], entry: Any) -> Any:
    """Add a list's entry as a receipt, and give back what a receipt has no place for."""
    read = _read(entry)
    if not read:
        return entry
    receipt, rest = read
    # The same address may be listed again, under another label.
    first = by_url.setdefault(receipt["url"], receipt)
    for name, value in receipt.items():
        if first.setdefault(name, value) != value:
            return entry
    return {"url": receipt["url"], **rest} if rest else None


def _read(entry: Any) -> tuple[Fields, Fields] | None:
    """The receipt in an entry, and the entry's other fields. None if it holds no receipt."""
    rest = tidy_keys(entry) if isinstance(entry, dict) else {"url": entry}
    if "note" not in rest and rest.get("label"):
        rest["note"] = rest.pop("label")
    receipt = {name: rest.pop(name) for name in Receipt.model_fields if rest.get(name)}
    try:
        receipt["url"] = Receipt.model_validate(receipt).url
    except ValidationError:
        return None
    return receipt, rest


def _shortest(receipt: Fields) -> Any:
    return receipt if len(receipt) > 1 else receipt["url"]
