"""Source contracts, and the sources that findings name, as entries of kbgen.yml."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from kbgen.authoring import yaml_edit
from kbgen.authoring.ids import source_key
from kbgen.authoring.importing.frontier.convert import Converted
from kbgen.authoring.importing.inputs import Input, tidy_keys
from kbgen.records.config import Config, Source, web_address
from kbgen.records.forges import BY_HOST
from kbgen.records.permalinks import declared_repos, repo_key
from kbgen.records.yaml_reader import UnreadableError

_UNWORDED = "Operator question {}"


def read_contract(item: Input) -> tuple[str, dict[str, Any]]:
    """A source's key and settings. What has no setting of its own goes to `extra`."""
    extra = dict(item.fields)
    if not isinstance(name := extra.pop("id", None), str) or not source_key(name):
        hint = "a source contract names its source in `id`; a finding is a .md or .txt file"
        raise UnreadableError(1, "this has no `id`", hint)
    settings: dict[str, Any] = {}

    def move(given: str, name: str, value: Any) -> None:
        try:
            Source.model_validate({name: value})
        except ValidationError:
            return
        settings[name] = value
        extra.pop(given, None)

    for field in ("label", "repo", "homepage", "license", "rejected_evidence"):
        if extra.get(field):
            move(field, field, extra[field])
        elif field == "repo" and (repo := _repository(extra.get("primary_surfaces"))):
            move(field, field, repo)
    if isinstance(questions := extra.get("operator_questions"), list) and questions:
        numbered = {str(number): text for number, text in enumerate(questions, 1)}
        move("operator_questions", "questions", numbered)
    return source_key(name), settings | ({"extra": extra} if extra else {})


def _repository(surfaces: Any) -> str | None:
    """The one repository that the contract calls so, else the one that its surfaces are in."""
    listed = surfaces if isinstance(surfaces, list) else []
    named: dict[str, str] = {}
    visited: dict[str, str] = {}
    for surface in (tidy_keys(entry) for entry in listed if isinstance(entry, dict)):
        if not (home := web_address(str(surface.get("url")).partition("#")[0])):
            continue
        steps = home.split("/")
        if str(surface.get("kind")).lower().endswith("_repo"):
            home = "/".join(steps[:5]) if steps[2] == "github.com" else home
            named.setdefault(repo_key(home), home)
        elif steps[2] in BY_HOST and len(steps) >= 5:
            visited.setdefault(repo_key("/".join(steps[:5])), "/".join(steps[:5]))
    candidates = list((named or visited).values())
    return candidates[0] if len(candidates) == 1 else None


def cited_repositories(findings: Iterable[Converted]) -> list[str]:
    """Most cited first."""
    homes: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for finding in findings:
        for link in finding.links():
            assert link.home
            if web_address(link.home):
                counts[homes.setdefault(repo_key(link.home), link.home)] += 1
    return [home for home, _ in counts.most_common()]


class Sources:
    """The sources that kbgen.yml has, and those that the import brings."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.wanted: dict[str, dict[str, Any]] = {}
        self.repos = declared_repos(config)
        self.advice: list[str] = []

    def key(self, name: str) -> str:
        return self.config.source_id(name) or name

    def declare(self, name: str, settings: Mapping[str, Any]) -> None:
        key = self.key(name)
        known = self.wanted.setdefault(key, {})
        for field, value in settings.items():
            if known.setdefault(field, value) != value:
                self.advice.append(f"Two contracts for `{key}` differ in `{field}`: the first won.")
        if home := web_address(settings.get("repo", "")):
            self.repos.setdefault(repo_key(home), key)

    def place(self, findings: list[Converted]) -> None:
        """Give each finding its source's key, and declare the sources and questions named."""
        by_source: dict[str, list[Converted]] = {}
        for finding in findings:
            if finding.fields.get("kind") == "guide" and "source" not in finding.fields:
                finding.fields.pop("questions", None)
            elif name := finding.fields.get("source") or self._only_cited(finding):
                finding.fields["source"] = self.key(name)
                by_source.setdefault(self.key(name), []).append(finding)
        for key, own in by_source.items():
            known = self.config.sources.get(key, Source())
            wanted = self.wanted.setdefault(key, {})
            if not known.repo and "repo" not in wanted:
                self._find_repository(key, cited_repositories(own))
            for question in (q for finding in own for q in finding.fields.get("questions", ())):
                if question not in known.questions and question not in wanted.get("questions", {}):
                    wanted.setdefault("questions", {})[question] = _UNWORDED.format(question)
                    self.advice.append(f"Question {question} of `{key}` needs its wording.")

    def _only_cited(self, finding: Converted) -> str | None:
        """The source of a finding that names none, if all that it cites is in one repository."""
        cited = cited_repositories([finding])
        keys = {self.repos.get(repo_key(home)) for home in cited}
        if len(keys) == 1 and None not in keys:
            return keys.pop()
        if len(cited) != 1 or not (key := source_key(cited[0].rpartition("/")[2])):
            return None
        known = self.config.sources.get(self.key(key), Source())
        if known.repo or "repo" in self.wanted.get(self.key(key), {}):
            return None  # The name is that of a source with another repository.
        self.declare(key, {"repo": cited[0]})
        return key

    def _find_repository(self, key: str, cited: list[str]) -> None:
        is_new = key not in self.config.sources
        if is_new and len(cited) == 1 and cited[0].lower().endswith(f"/{key.lower()}"):
            self.declare(key, {"repo": cited[0]})
        elif cited:
            self.advice.append(
                f"`{key}` has no `repo`, so its links can't be checked. Its findings cite "
                f"{', '.join(cited[:3])}; a former address goes in `aliases`."
            )

    def write_into(self, text: str) -> str:
        """kbgen.yml with what it lacked. No value that it has is replaced."""
        for key, settings in self.wanted.items():
            if key not in self.config.sources:
                text = yaml_edit.add(text, ("sources", key), settings)
                continue
            known = self.config.sources[key]
            for at, value, old in _each_setting(known, settings):
                if not old:
                    text = yaml_edit.add(text, ("sources", key, *at), value)
                elif at[0] == "questions" and old == _UNWORDED.format(at[-1]):
                    text = yaml_edit.replace(text, {("sources", key, *at): value})
                elif at == ("repo",) and repo_key(known.home or "") != repo_key(value):
                    self.advice.append(f"`{key}` keeps its `repo`; its contract gives {value}.")
        return text


def _each_setting(
    known: Source, settings: Mapping[str, Any]
) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    """Each setting's place, its new value and its present one."""
    for name, value in settings.items():
        old = getattr(known, name)
        if name == "questions" and old:
            yield from (((name, key), text, old.get(key)) for key, text in value.items())
        else:
            yield (name,), value, old
