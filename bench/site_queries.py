"""Queries as readers type them, drawn from a built site, each with a test of a fitting answer.

Nothing here comes from the index's own idea of a word, or the measure would share its blind spots.
"""

import json
import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from bs4 import BeautifulSoup

_IDENTIFIERS = (
    r"\b[A-Za-z_][A-Za-z0-9]*(?:_+[A-Za-z0-9]+)+\b",
    r"\b[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+\b",
    r"(?<![\w-])[a-z]+(?:-[a-z]+){2,}\b",
    r"\b[\w-]+\.(?:py|tsx?|js|json|md|ya?ml|rs|toml)\b",
    r"(?<![\w/:.])/?[a-z_]+(?:/[a-z_]+)+\b",
    r"\b[a-z_]{2,}(?:\.[a-zA-Z_]{2,})+\b",
    r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7}(?=[0-9a-f]{0,33}\b)",
)
_PARTS_OF_NAMES = (
    r"(?<=[a-z])(?:[A-Z][a-z]+){2}",
    r"(?<=_)[A-Za-z]+_[A-Za-z]+",
    r"(?<![\w.])\.[a-z]{3,}\b",
)
_VERSION = r"(?<![\d.]){}(?!\.?\d)"
_LINE = r"(?<![\d.]){}(?=\.[\dx])"
_COMMIT = r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b"
_ADVISORY = r"\b(?:GHSA(?:-[0-9a-z]{4}){3}|CVE-\d{4}-\d+)\b"
_QUESTIONS = ("why does the {} {} {}?", "is there a {} for {} in {}", "how do I {} a {} with {}?")
_TEXT = "h1, .kb-advice p, .kb-prose, .kb-code code, .kb-receipt h3"
_UNSPACED_WORDS = """
任务 队列 无限 重试 沙箱 权限 批准 工具 调用 会话 历史 加密 默认 配置 插件 令牌 泄露 超时 日志 路径
セッション トークン サンドボックス 承認 設定 履歴 暗号化 実行 세션 토큰 승인 재시도 권한 설정
"""


class Finding(NamedTuple):
    title: str
    text: str
    """The author's words and the excerpts."""
    whole: str
    """All that its page says, in lower case."""
    links: str


class Query(NamedTuple):
    text: str
    fits: Callable[[Finding], object] | None
    """None where the right answer is no result."""


def add_unspaced_text(base: Path, seed: int) -> None:
    """Ends one record in three with a made-up sentence in Chinese, Japanese and Korean."""
    dice = random.Random(seed)
    for record in sorted((base / "findings").glob("*.md"))[::3]:
        with record.open("a", encoding="utf-8") as stream:
            stream.write(f"\n{''.join(dice.sample(_UNSPACED_WORDS.split(), 5))}。\n")


def read_findings(site: Path) -> dict[str, Finding]:
    """By address."""
    findings = {}
    for record in json.loads((site / "findings.json").read_text())["findings"]:
        address = "/".join(record["url"].split("/")[-3:])
        page = BeautifulSoup((site / unquote(address) / "index.html").read_text(), "html.parser")
        text = "\n".join(part.get_text() for part in page.select(_TEXT))
        whole = " ".join(page.article.get_text().lower().split())
        links = " ".join(link["href"] for link in page.article.select("a[href^=http]"))
        findings[address] = Finding(record["title"], text, whole, links)
    return findings


def queries(findings: list[Finding], sample: int, seed: int) -> dict[str, list[Query]]:
    dice = random.Random(seed)
    everything = "\n".join(finding.text for finding in findings)
    counts = Counter(word for finding in findings for word in _words(finding.whole))

    def drawn(*patterns: str) -> list[str]:
        found = sorted({text for pattern in patterns for text in re.findall(pattern, everything)})
        return dice.sample(found, min(sample, len(found)))

    def some() -> list[Finding]:
        return dice.sample(findings, min(sample, len(findings)))

    def telling(text: str) -> list[str]:
        return sorted(word for word in _words(text) if counts[word] <= max(len(findings) / 4, 2))

    def several(finding: Finding) -> Iterator[Query]:
        lacking = [
            word for word in telling(dice.choice(findings).text) if word not in finding.whole
        ]
        if len(own := telling(finding.text)) >= 3 and lacking:
            words = dice.sample([*dice.sample(own, 3), dice.choice(lacking)], 4)
            yield Query(" ".join(words), lambda f: sum(word in f.whole for word in words) >= 3)

    def question(finding: Finding) -> Iterator[Query]:
        if len(own := telling(finding.title)) >= 3:
            words = dice.sample(own, 3)
            text = dice.choice(_QUESTIONS).format(*words)
            yield Query(text, lambda f: set(words) <= _words(f.title))

    versions = drawn(_VERSION.format(r"\d+\.\d+\.\d+"))
    typos = [(_mistyped(word, dice), word) for word in drawn(r"(?<= )[a-z]{6,14}(?= )")]
    nonsense = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(5, 9))) for _ in typos]
    unspaced = [word for word in _UNSPACED_WORDS.split() if word in everything]
    unspaced += drawn(r"[\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3]{4}")
    return {
        "A whole identifier": [Query(name, _has(name)) for name in drawn(*_IDENTIFIERS)],
        "A part of a name": [Query(part, _has(part)) for part in drawn(*_PARTS_OF_NAMES)],
        "A version": [Query(version, _has(version, _VERSION)) for version in versions],
        "A version with `v`": [Query(f"v{number}", _has(number, _VERSION)) for number in versions],
        "A word with a typo": [Query(typo, _has(word)) for typo, word in typos if not counts[typo]],
        "A phrase": [
            Query(text, _has(text)) for text in drawn(r"(?<= )(?:[a-z]{4,} ){2}[a-z]{4,}\b")
        ],
        "Four words, one not in the finding": [q for finding in some() for q in several(finding)],
        "A question made from a title": [q for finding in some() for q in question(finding)],
        "Chinese, Japanese or Korean": [Query(text, _has(text)) for text in unspaced[:sample]],
        "A title": [Query(f.title, lambda other, f=f: other.title == f.title) for f in some()],
        "Nonsense": [Query(text, None) for text in nonsense],
        "A commit's whole id": [
            Query(_whole(cited, findings, dice), _has(cited[:7])) for cited in drawn(_COMMIT)
        ],
        "An id in capitals": [
            Query(cited.upper(), _has(cited)) for cited in drawn(_COMMIT, _ADVISORY)
        ],
        "A line of versions, as `v1.2.x`": [
            Query(f"v{line}.x", _has(line, _LINE)) for line in drawn(_LINE.format(r"\d+\.\d+"))
        ],
    }


def _words(text: str) -> set[str]:
    return set(re.findall(r"\b[a-z]{4,}\b", text.lower()))


def _has(text: str, form: str = "{}") -> Callable[[Finding], object]:
    return lambda finding: re.search(form.format(re.escape(text.lower())), finding.whole)


def _whole(cited: str, findings: list[Finding], dice: random.Random) -> str:
    """The 40 digits of a commit that a page shows in short: from a link, or else made up."""
    made_up = cited + "".join(dice.choices("0123456789abcdef", k=40 - len(cited)))
    links = " ".join(finding.links for finding in findings)
    known = re.search(rf"\b(?={cited})[0-9a-f]{{40}}\b", links)
    return known[0] if known else made_up


def _mistyped(word: str, dice: random.Random) -> str:
    """One letter dropped, added, changed or swapped with the next, anywhere in the word."""
    at, letter = dice.randrange(len(word) - 1), dice.choice(string.ascii_lowercase)
    first, second = word[at : at + 2]
    slip = dice.choice([second, letter + first + second, letter + second, second + first])
    return word[:at] + slip + word[at + 2 :]
