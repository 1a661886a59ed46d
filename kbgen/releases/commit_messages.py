"""What commit messages say of other commits: picked, reverted, or landing a pull request."""

import re
from collections import defaultdict
from collections.abc import Iterable

from kbgen.evidence.git.graph import CommitGraph, Message
from kbgen.records.forges import FORGES, GITHUB, Forge

# A subject may start with a conventional type, a scope or a branch's name in brackets.
_LEAD = r"(?:\[[^\]]*\] *|[\w/-]+(?:\([^)]*\))?!?: +)*?"
_ID = r"\b[0-9a-f]{7,64}\b"
_NAMES_NEXT = rf"(?=:? *(?:of |commit |PR |pull request )*(?:[\"'`\u201c]|[#!]\d|{_ID}))"
_UNDO = rf"(?:undo|roll ?back|back(?:ed)? out)\b{_NAMES_NEXT}"
_PART = r"(?P<part>partial(?:ly)? +)?(?:temporarily +|manually +)?"
_REVERTS = r"revert(?:s|ed|ing)?\b(?:\([^)]*\))?!?"
_TICKET = r"\W{0,9}?(?:[A-Z]+-\d+ )?"
_REVERT = re.compile(rf"{_TICKET}{_LEAD}{_PART}(?:{_REVERTS}|{_UNDO}):? *(?P<rest>.*)", re.I)
_NOT = r"(?<!not )(?<!n't )(?<!never )(?<!skip )"
_REVERT_WITHIN = re.compile(rf"{_NOT}\b{_PART}revert(?:s|ing)?{_NAMES_NEXT}(?P<rest>.*)", re.I)
# GitHub's button names its branch after the pull request that it reverts.
_REVERT_BRANCH = re.compile(r"Merge pull request #\d+ from \S*/revert-(\d{1,9})-")
_RELAND = re.compile(rf"{_LEAD}re-?(?:apply|land)\b:? *(?P<rest>.*)", re.I)
_PARTLY = re.compile(r"(?:part|parts|some|most|half) of\b", re.I)
_GIT_REVERT = re.compile(r"^[^\w\n]{0,9}This reverts commit ([0-9a-f]{7,64})\b", re.M)
_NAMES = rf"((?:{_ID}|#\d{{1,9}})(?:(?:,? and |, | )(?:{_ID}|#\d{{1,9}}))*)"
_PICKED = r"(?:cherry[- ]?pick(?:ed|s|ing)?|back-?port(?:ed|s)?)"
_PICK = rf"{_PICKED}(?:[- ](?:of|from))?(?: commits?| PR)?:? \(?{_NAMES}"
_PICK_IN_SUBJECT = re.compile(rf"{_LEAD}{_PICK}", re.I)
_PICK_IN_BODY = re.compile(
    rf"^(?:[^\w\n]{{0,9}}(?:this is an? )?{_LEAD}{_PICK}\)?(?:\.?$| (?:to|onto|from|into) )"
    rf"|.{{0,200}}?\(cherry picked from commit ({_ID})\))",
    re.I | re.M,
)
# As the patchback bot writes it: `[PR #9851/541d86d backport][3.10] Fix parsing`.
_PICK_IN_BRACKETS = re.compile(rf"\[((?:PR )?(?:#\d+|{_ID})(?:/{_ID})?) {_PICKED}\]", re.I)
_PICK_MENTION = re.compile(_NOT + _PICK, re.I)
_SPEAKS_OF_PICKS = re.compile("pick|back-?port", re.I)
_BRANCH_MARK = re.compile(r"^(?:\[[^\]]*\] *)+(?=\S)")
_OWN_NUMBER = re.compile(r" *\([#!]\d+\)$")


class CommitLinks:
    def __init__(self, history: CommitGraph, forge: Forge, tips: Iterable[str]) -> None:
        self._history = history
        self.of: dict[str, Message] = history.messages
        self.titled: dict[str, list[str]] = defaultdict(list)
        """By title without pull request numbers, newest first."""
        self.written_at: dict[int, list[str]] = defaultdict(list)
        """By author date, which `git cherry-pick` keeps."""
        for commit, message in self.of.items():
            self.written_at[message.authored].append(commit)
            self.titled[title_of(message.subject)].append(commit)
        # A forge on a host of its own can't be told by its name.
        forges = FORGES if forge is GITHUB else (forge,)
        self._pull_subject = re.compile("|".join(each.pull_subject for each in forges))
        self.pulls = self._pull_requests(tips)
        """The commit that landed each pull request."""
        self.picks: dict[str, set[str]] = defaultdict(set)
        """Commits that say they carry the same change, in both directions. They may not."""
        self.reverts: dict[str, set[str]] = defaultdict(set)
        self.mentioned_picks: dict[str, set[str]] = defaultdict(set)
        """Commits whose body speaks in passing of picking one."""
        self.partial_reverts: dict[str, set[str]] = defaultdict(set)
        for commit, message in self.of.items():
            self._read(commit, message)

    def pull_number(self, commit: str) -> int | None:
        """The pull request that the commit's own message says it lands."""
        message = self.of[commit]
        match = self._pull_subject.search(message.subject[:500]) or re.search(
            r"^See merge request \S*!(\d+)$", message.body, re.M
        )
        if match and len(number := next(filter(None, match.groups()))) < 10:
            return int(number)
        return None

    def _pull_requests(self, tips: Iterable[str]) -> dict[int, str]:
        pulls: dict[int, str] = {}
        seen: set[str] = set()
        for tip in tips:
            mine: dict[int, str] = {}
            for commit in self._history.first_parents(tip):
                if commit in seen:
                    break
                seen.add(commit)
                if number := self.pull_number(commit):
                    # The oldest wins: a later one with the same title is a pick or a second try.
                    mine[number] = commit
            pulls = mine | pulls if mine else pulls
        return pulls

    def _read(self, commit: str, message: Message) -> None:
        subject, body = message.subject[:500], message.body[:20_000]
        self._read_revert(commit, subject, body)
        reland = _RELAND.match(subject)
        originals = self._meant(commit, reland["rest"]) if reland else []
        mentioned: list[str] = []
        if _SPEAKS_OF_PICKS.search(subject) or _SPEAKS_OF_PICKS.search(body):
            stated = [" ".join(groups) for groups in _PICK_IN_BODY.findall(body)]
            stated += [pick[1]] if (pick := _PICK_IN_SUBJECT.match(subject)) else []
            stated += _PICK_IN_BRACKETS.findall(subject)
            originals += self._named(" ".join(stated))
            mentioned = self._named(" ".join(_PICK_MENTION.findall(f"{subject}\n{body}")))
            if is_revert(subject):
                # A revert often quotes the message of what it undoes.
                originals = [other for other in originals if is_revert(self.of[other].subject)]
                mentioned = []
        for original in set(originals) - {commit}:
            self.picks[original].add(commit)
            if len(set(originals)) == 1:
                self.picks[commit].add(original)
        for original in set(mentioned) - {commit, *originals}:
            links = self.picks if original in self._named(subject) else self.mentioned_picks
            links[original].add(commit)

    def _read_revert(self, commit: str, subject: str, body: str) -> None:
        undone = self._named(" ".join(_GIT_REVERT.findall(body))) if "reverts" in body else []
        if branch := _REVERT_BRANCH.match(subject):
            undone += self._named(f"#{branch[1]}")
        revert = _REVERT.match(subject) or _REVERT_WITHIN.search(subject)
        rest = revert["rest"] if revert else ""
        targets = undone or (self._meant(commit, rest) if revert else [])
        links = self.reverts
        if revert and (revert["part"] or _PARTLY.match(rest)):
            links = self.partial_reverts
        for target in set(targets) - {commit}:
            links[target].add(commit)

    def _meant(self, commit: str, words: str) -> list[str]:
        """The earlier commits that the words after `Revert` or `Reland` name."""
        # Titles may hold quotes of their own, and so may what follows one.
        quotes = (re.search(rf"[\"'`\u201c]({form})[\"'`\u201d]", words) for form in (".*", ".*?"))
        readings = [found[1] for found in quotes if found]
        quoted = bool(readings)
        readings = readings or [_OWN_NUMBER.sub("", words)]
        inner = next((text for text in readings if title_of(text) in self.titled), readings[0])
        earlier = [
            other
            for other in self.titled.get(title_of(inner), ())
            if other != commit and self._history.descends(commit, other)
        ]
        if earlier:
            exact = [other for other in earlier if self.of[other].subject == inner]
            numbered = [other for other in self._named(inner) if other in earlier]
            return (exact or numbered or earlier)[:1]
        if quoted and (_REVERT.match(inner) or _OWN_NUMBER.search(inner)):
            # Other numbers inside a quoted title belong to that title, not to this revert.
            own = _OWN_NUMBER.search(inner)
            words = own[0] if own else ""
        return [other for other in self._named(words) if other != commit]

    def _named(self, words: str) -> list[str]:
        commits = []
        for name in re.findall(rf"{_ID}|(?:[#!]|\bPR |/pull/)\d{{1,9}}\b", words):
            if re.fullmatch(_ID, name):
                matches = self._history.starting_with(name)
                commits += matches if len(matches) == 1 else []
            elif landing := self.pulls.get(int(re.sub(r"\D", "", name))):
                commits.append(landing)
        return commits


def is_revert(subject: str) -> bool:
    return bool(_REVERT.match(subject[:500]))


def title_of(subject: str) -> str:
    """A subject without the pull request numbers that forges append, or a leading `[1.x]`."""
    while subject.endswith(")") and (shorter := _OWN_NUMBER.sub("", subject[:500])) != subject:
        subject = shorter
    return _BRANCH_MARK.sub("", subject.strip()).lower()
