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
_QUOTED = (
    re.compile(r"[\"'`\u201c](.*)[\"'`\u201d]"),
    re.compile(r"[\"'`\u201c](.*?)[\"'`\u201d]"),
)
"""Titles may hold quotes of their own, and so may what follows one, so both readings are tried."""
_COMMIT_OR_PULL = re.compile(rf"(?P<id>{_ID})|(?:[#!]|\bPR |/pull/)(?P<number>\d{{1,9}})\b")
_MERGE_REQUEST = re.compile(r"^See merge request \S*!(\d+)$", re.M)

_SUBJECT_LENGTH = 500
_BODY_LENGTH = 20_000
"""No more of a message is read, so that a huge one can't make the patterns slow."""
_NUMBER_LENGTH = 9
"""A longer number is no pull request's."""


class CommitLinks:
    """What messages claim. They may be wrong: the commits' edits decide."""

    def __init__(self, history: CommitGraph, forge: Forge, tips: Iterable[str]) -> None:
        self._history = history
        forges: Iterable[Forge] = (forge,)
        if forge is GITHUB:
            # A forge on a host of its own can't be told by its name.
            forges = FORGES
        self._pull_subject = re.compile("|".join(each.pull_subject for each in forges))
        self.of: dict[str, Message] = history.messages
        self.titled: dict[str, list[str]] = defaultdict(list)
        """By title without pull request numbers, newest first."""
        self.written_at: dict[int, list[str]] = defaultdict(list)
        """By author date, which `git cherry-pick` keeps."""
        for commit, message in self.of.items():
            self.written_at[message.authored].append(commit)
            self.titled[title_of(message.subject)].append(commit)
        self.pulls = self._pull_requests(tips)
        """The commit that landed each pull request: the last, if it was rebased."""
        self.picks: dict[str, set[str]] = defaultdict(set)
        """Commits that say they carry the same change, in both directions."""
        self.reverts: dict[str, set[str]] = defaultdict(set)
        self.mentioned_picks: dict[str, set[str]] = defaultdict(set)
        """Commits whose body speaks in passing of picking one."""
        self.partial_reverts: dict[str, set[str]] = defaultdict(set)
        for commit, message in self.of.items():
            subject, body = message.subject[:_SUBJECT_LENGTH], message.body[:_BODY_LENGTH]
            self._read_revert(commit, subject, body)
            self._read_pick(commit, subject, body)

    def pull_number(self, commit: str) -> int | None:
        """The pull request that a commit's own message says that it lands."""
        message = self.of[commit]
        match = self._pull_subject.search(message.subject[:_SUBJECT_LENGTH])
        match = match or _MERGE_REQUEST.search(message.body)
        if not match:
            return None
        number = next(filter(None, match.groups()))
        if len(number) > _NUMBER_LENGTH:
            return None
        return int(number)

    def _pull_requests(self, tips: Iterable[str]) -> dict[int, str]:
        """On each branch the oldest commit wins: a later one is a pick or a second try."""
        pulls: dict[int, str] = {}
        seen: set[str] = set()
        for tip in tips:
            on_branch: dict[int, str] = {}
            number_of_child = None
            for commit in self._history.first_parents(tip):
                if commit in seen:
                    break
                seen.add(commit)
                number = self.pull_number(commit)
                if number is not None and number != number_of_child:
                    on_branch[number] = commit
                number_of_child = number
                if is_revert(self.of[commit].subject):
                    # It may end in the number of the pull request that it undoes.
                    number_of_child = None
            for number, commit in on_branch.items():
                pulls.setdefault(number, commit)
        return pulls

    def _read_pick(self, commit: str, subject: str, body: str) -> None:
        originals: set[str] = set()
        mentioned: set[str] = set()
        if reland := _RELAND.match(subject):
            originals.update(self._meant(commit, reland["rest"]))
        if _SPEAKS_OF_PICKS.search(subject) or _SPEAKS_OF_PICKS.search(body):
            stated = [" ".join(groups) for groups in _PICK_IN_BODY.findall(body)]
            if pick := _PICK_IN_SUBJECT.match(subject):
                stated.append(pick[1])
            stated += _PICK_IN_BRACKETS.findall(subject)
            originals.update(self._named(" ".join(stated)))
            if is_revert(subject):
                # A revert often quotes the message of what it undoes.
                originals = {other for other in originals if is_revert(self.of[other].subject)}
            else:
                mentions = _PICK_MENTION.findall(f"{subject}\n{body}")
                mentioned.update(self._named(" ".join(mentions)))
        for original in originals - {commit}:
            self.picks[original].add(commit)
            if len(originals) == 1:
                self.picks[commit].add(original)
        for original in mentioned - originals - {commit}:
            if original in self._named(subject):
                self.picks[original].add(commit)
            else:
                self.mentioned_picks[original].add(commit)

    def _read_revert(self, commit: str, subject: str, body: str) -> None:
        targets: list[str] = []
        if "reverts" in body:
            targets += self._named(" ".join(_GIT_REVERT.findall(body)))
        if branch := _REVERT_BRANCH.match(subject):
            targets += self._named(f"#{branch[1]}")
        links = self.reverts
        if revert := _REVERT.match(subject) or _REVERT_WITHIN.search(subject):
            targets = targets or self._meant(commit, revert["rest"])
            if revert["part"] or _PARTLY.match(revert["rest"]):
                links = self.partial_reverts
        for target in set(targets) - {commit}:
            links[target].add(commit)

    def _meant(self, commit: str, words: str) -> list[str]:
        """The earlier commits that the words after `Revert` or `Reland` name."""
        quoted = [found[1] for pattern in _QUOTED if (found := pattern.search(words))]
        readings = quoted or [_OWN_NUMBER.sub("", words)]
        title = next((text for text in readings if title_of(text) in self.titled), readings[0])
        earlier = []
        for other in self.titled.get(title_of(title), ()):
            if other != commit and self._history.descends(commit, other):
                earlier.append(other)
        if earlier:
            exact = [other for other in earlier if self.of[other].subject == title]
            numbered = [other for other in self._named(title) if other in earlier]
            return (exact or numbered or earlier)[:1]
        # Other numbers inside a quoted title belong to that title, not to this revert.
        if quoted and (own_number := _OWN_NUMBER.search(title)):
            words = own_number[0]
        elif quoted and _REVERT.match(title):
            return []
        return [other for other in self._named(words) if other != commit]

    def _named(self, words: str) -> list[str]:
        """The commits that some words name by id or by pull request."""
        commits = []
        for name in _COMMIT_OR_PULL.finditer(words):
            if name["id"]:
                matches = self._history.starting_with(name["id"])
                if len(matches) == 1:
                    commits += matches
            elif landing := self.pulls.get(int(name["number"])):
                commits.append(landing)
        return commits


def is_revert(subject: str) -> bool:
    return bool(_REVERT.match(subject[:_SUBJECT_LENGTH]))


def title_of(subject: str) -> str:
    """A subject without the pull request numbers that forges append, or a leading `[1.x]`."""
    while subject.endswith(")"):
        shorter = _OWN_NUMBER.sub("", subject[:_SUBJECT_LENGTH])
        if shorter == subject:
            break
        subject = shorter
    return _BRANCH_MARK.sub("", subject.strip()).lower()
