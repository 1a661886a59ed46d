"""The numbers and quotations in some words, and whether a text has them."""

import re
from collections.abc import Iterator
from decimal import Context, Decimal
from math import prod
from typing import NamedTuple

from kbgen.checks.prose.lazy_regex import regex
from kbgen.records.sentences import CODE, Sentence

NUMBER_WORDS = {
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "seven": 7,
    "eight": 8,
    "nine": 9,
    "ten": 10,
    "eleven": 11,
    "twelve": 12,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "sixty": 60,
    "ninety": 90,
}

_TIMES = {
    r"ms|milliseconds?": "0.001",
    r"s|secs?|seconds?": "1",
    r"mins?|minutes?": "60",
    r"h|hours?": "3600",
    r"days?": "86400",
    r"weeks?": "604800",
}
"""Each unit, in seconds."""
_TIMES_IN_CODE = ("1e-9", "1e-6", *_TIMES.values())
_POWERS = {"k": 1, "m": 2, "g": 3, "t": 4}
_SIZE = r"[kmgt]i?b|(?:kilo|mega|giga|tera)bytes?"
_SCALES = {"thousand": 10**3, "k": 10**3, "million": 10**6, "m": 10**6, "billion": 10**9}
_COUNTED = r"times|tries|retries|attempts|bytes"
UNIT = rf"(?:{'|'.join((*_TIMES, _SIZE, *_SCALES, _COUNTED))}|percent|x)\b|%"

_DIGITS = r"\d{1,3}(?:,\d{3})+(?!\d)|\d[\d_]{0,30}(?:\.\d{1,20})?"
_IN_PROSE = regex(
    rf"(?<![\w.,#/:@])(?<![A-Za-z]-)(?P<digits>{_DIGITS})"
    rf"(?:[ -]?(?P<unit>{UNIT})|(?![\w%]|[.:/]\d))"
    # A number in words is often the author's own count, unless it has a unit.
    rf"|(?<![\w-])(?P<word>{'|'.join(NUMBER_WORDS)})[ -](?P<word_unit>{UNIT})",
    re.I,
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
# These say where or when the evidence is, and not what it says.
_NOT_OF_THE_EVIDENCE = regex(
    rf"\d{{4}}-\d\d(?:-\d\d)?|(?:\d\d? )?{_MONTH}(?: \d\d?\b,?)?(?: \d{{4}})?"
    r"|\b(?i:lines?|receipts?|issues?|requests?|PR|commit|versions?|releases?|sections?|steps?) "
    r"[#!]?\d[\w.]*(?:(?:[-\u2013]| to | and |, )\d+)*"
    r"|\S*(?:\.\w+:\d|#L\d)\S*|\bv?\d+\.\d+\.[\dx][\w.+-]*|^\W*\d+\W*$"
    rf"|\b(?i:in|since|from|before|after|until) \d+\.\d+\b(?![ -]?(?:{UNIT}))"
)
_IN_CODE = regex(
    rf"0[xX][\da-fA-F]{{1,16}}|0[oO][0-7]{{1,20}}|(?:{_DIGITS}|\.\d{{1,20}})(?:[eE][-+]?\d\d?)?"
)
_FACTOR = r"\d{1,12}(?:_\d{3})*"
_PRODUCT = regex(rf"{_FACTOR}(?: ?\* ?{_FACTOR}){{1,5}}")
_SHIFT = regex(r"(\d{1,9}) ?(<<|\*\*) ?(\d\d?)\b")
_QUOTATION = regex(
    r"\"([^\"]{2,500})\"|\u201c([^\u201d]{2,500})\u201d"
    r"|(?<![\w.)\ufffc])['\u2018]([^ ].{1,500}?)['\u2019](?!\w)"
)
_LEFT_OUT = regex(r"\[?(?:\.\.\.|…)\]?|\[[^\]]*\]")
_EXACT_DIGITS = 20
_EDGES = " .,;:!?"


class Amount(NamedTuple):
    written: str
    value: str
    unit: str = ""

    def is_among(self, numbers: set[Decimal]) -> bool:
        """Code may count in another unit: 30 seconds as `30_000`, or 1.5 MB as `1_500_000`."""
        value = Decimal(self.value)
        return any(_is_among(value * factor, numbers) for factor in _factors(self.unit))


def amounts_in(sentence: Sentence, start: int, end: int) -> Iterator[Amount]:
    """The numbers in a slice of a sentence, outside its code spans."""
    words = _NOT_OF_THE_EVIDENCE.sub(" ", sentence.text[start:end])
    for found in _IN_PROSE.finditer(words):
        if found["word"]:
            yield Amount(
                found[0], str(NUMBER_WORDS[found["word"].lower()]), found["word_unit"].lower()
            )
        else:
            yield Amount(
                found[0], re.sub("[,_]", "", found["digits"]), (found["unit"] or "").lower()
            )


def amounts_in_code(span: str) -> Iterator[Amount]:
    """The values in a code span such as `timeout=30`."""
    if re.search(r"\d\.\d+\.\d|\.\w+:\d|#L\d|^[0-9a-f]{7,}$", span):
        return
    for found in re.finditer(r"(?<![\w.-])\d[\d_]{0,30}(?:\.\d{1,20})?(?![\w.])", span):
        yield Amount(found[0], found[0].replace("_", ""))


def numbers_of(text: str) -> set[Decimal]:
    """Every value that a text writes, in digits, in words or as a product such as `5 * 60`."""
    numbers = set()
    for written in set(_IN_CODE.findall(text)):
        if written[:2].lower() in ("0x", "0o"):
            numbers.add(Decimal(int(written, 0)))
        else:
            numbers.add(Decimal(re.sub("[,_]", "", written)))
        # `f(1,000)` may be two arguments, and `0o600` is said as 600.
        if "," in written or written.startswith("0o"):
            numbers.update(map(Decimal, re.findall(r"\d+", written)))
    for product in _PRODUCT.findall(text):
        numbers.add(Decimal(prod(int(factor) for factor in product.split("*"))))
    for base, sign, power in _SHIFT.findall(text):
        numbers.add(Decimal(int(base) << int(power) if sign == "<<" else int(base) ** int(power)))
    words = set(re.findall("[a-z]+", text.lower()))
    in_words = NUMBER_WORDS | {"zero": 0, "one": 1, "once": 1, "twice": 2}
    return numbers | {Decimal(value) for word, value in in_words.items() if word in words}


def quotations_in(sentence: Sentence, start: int, end: int) -> Iterator[str]:
    """Each unbroken piece of what a slice of a sentence puts in quotation marks."""
    for found in _QUOTATION.finditer(sentence.text, start, end):
        assert found.lastindex
        quoted = sentence.words(*found.span(found.lastindex))
        if found[found.lastindex] == CODE:
            continue
        for piece in _LEFT_OUT.split(quoted):
            if len(piece.strip(_EDGES)) > 1:
                yield piece.strip(_EDGES)


def _is_among(value: Decimal, numbers: set[Decimal]) -> bool:
    """Dividing by 60 leaves an error in the last of the 28 digits, which rounding takes away."""
    return Context(prec=_EXACT_DIGITS).plus(value) in numbers or value in numbers


def _factors(unit: str) -> Iterator[Decimal]:
    yield Decimal(1)
    if unit in ("%", "percent"):
        yield Decimal("0.01")
    if unit in _SCALES:
        yield Decimal(_SCALES[unit])
    if re.fullmatch(_SIZE, unit) or unit in _POWERS:
        for power in range(1, _POWERS[unit[0]] + 1):
            yield from (Decimal(1000**power), Decimal(1024**power))
    for names, seconds in _TIMES.items():
        if re.fullmatch(names, unit):
            yield from (Decimal(seconds) / Decimal(other) for other in _TIMES_IN_CODE)
