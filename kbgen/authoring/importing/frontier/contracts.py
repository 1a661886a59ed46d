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
    name = extra.pop("id", None)
    if not isinstance(name, str) or not source_key(name):
        hint = "a source contract names its source in `id`; a finding is a .md or .txt file"
        raise UnreadableError(1, "this has no `id`", hint)

    settings: dict[str, Any] = {}
    for field in ("label", "repo", "homepage", "license", "rejected_evidence"):
        value = extra.get(field)
        if field == "repo" and not value:
            value = _repository(extra.get("primary_surfaces"))
        if value and is_setting(field, value):
            settings[field] = value
            extra.pop(field, None)
    questions = extra.get("operator_questions")
    if isinstance(questions, list) and questions:
        numbered = {str(number): text for number, text in enumerate(questions, 1)}
        if is_setting("questions", numbered):
            settings["questions"] = numbered
            del extra["operator_questions"]
    if extra:
        settings["extra"] = extra
    return source_key(name), settings


def is_setting(name: str, value: Any) -> bool:
    """Whether kbgen.yml would accept this value for a source."""
    try:
        Source.model_validate({name: value})
    except ValidationError:
        return False
    return True


def _repository(surfaces: Any) -> str | None:
    """The one repository that the contract calls so, else the one that its surfaces are in."""
    if not isinstance(surfaces, list):
        return None
    named: dict[str, str] = {}
    visited: dict[str, str] = {}
    for entry in surfaces:
        surface = tidy_keys(entry) if isinstance(entry, dict) else {}
        address = web_address(str(surface.get("url")).partition("#")[0])
        if not address:
            continue
        scheme, _, host, *path = address.split("/")
        owner_and_name = "/".join([scheme, "", host, *path[:2]])
        if str(surface.get("kind")).lower().endswith("_repo"):
            # Elsewhere, a repository may be in nested groups.
            home = owner_and_name if host == "github.com" else address
            named.setdefault(repo_key(home), home)
        elif host in BY_HOST and len(path) >= 2:
            visited.setdefault(repo_key(owner_and_name), owner_and_name)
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
        for finding in own:
            _declare_questions(sources, key, finding.fields.get("questions", ()))


def _declare_questions(sources: Sources, key: str, questions: Iterable[str]) -> None:
    known = sources.config.sources.get(key, Source())
    wanted = sources.wanted[key]
    for question in questions:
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
