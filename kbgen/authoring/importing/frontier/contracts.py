"""Source contracts, and the sources that findings name, as entries of kbgen.yml."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from kbgen.authoring.ids import source_key
from kbgen.authoring.importing.converted import Converted
from kbgen.authoring.importing.inputs import Input, tidy_keys
from kbgen.authoring.importing.sources import UNWORDED, Sources
from kbgen.records.config import Source, web_address
from kbgen.records.forges import BY_HOST
from kbgen.records.permalinks import repo_key
from kbgen.records.yaml_reader import UnreadableError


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


def place_findings(sources: Sources, findings: list[Converted]) -> None:
    """Give each finding its source's key, and declare the sources and questions named."""
    by_source: dict[str, list[Converted]] = {}
    for finding in findings:
        if finding.fields.get("kind") == "guide" and "source" not in finding.fields:
            finding.fields.pop("questions", None)
        elif name := finding.fields.get("source") or _only_cited(sources, finding):
            finding.fields["source"] = sources.key(name)
            by_source.setdefault(sources.key(name), []).append(finding)
    for key, own in by_source.items():
        known = sources.config.sources.get(key, Source())
        wanted = sources.wanted.setdefault(key, {})
        if not known.repo and "repo" not in wanted:
            _find_repository(sources, key, cited_repositories(own))
        for question in (q for finding in own for q in finding.fields.get("questions", ())):
            if question not in known.questions and question not in wanted.get("questions", {}):
                wanted.setdefault("questions", {})[question] = UNWORDED.format(question)
                sources.advice.append(f"Question {question} of `{key}` needs its wording.")


def _only_cited(sources: Sources, finding: Converted) -> str | None:
    """The source of a finding that names none, if all that it cites is in one repository."""
    cited = cited_repositories([finding])
    keys = {sources.repos.get(repo_key(home)) for home in cited}
    if len(keys) == 1 and None not in keys:
        return keys.pop()
    if len(cited) != 1 or not (key := source_key(cited[0].rpartition("/")[2])):
        return None
    known = sources.config.sources.get(sources.key(key), Source())
    if known.repo or "repo" in sources.wanted.get(sources.key(key), {}):
        return None  # The name is that of a source with another repository.
    sources.declare(key, {"repo": cited[0]})
    return key


def _find_repository(sources: Sources, key: str, cited: list[str]) -> None:
    is_new = key not in sources.config.sources
    if is_new and len(cited) == 1 and cited[0].lower().endswith(f"/{key.lower()}"):
        sources.declare(key, {"repo": cited[0]})
    elif cited:
        sources.advice.append(
            f"`{key}` has no `repo`, so its links can't be checked. Its findings cite "
            f"{', '.join(cited[:3])}; a former address goes in `aliases`."
        )
