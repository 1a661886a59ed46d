"""The sources that an import needs, as entries of kbgen.yml."""

from collections.abc import Iterator, Mapping
from typing import Any

from kbgen.authoring import yaml_edit
from kbgen.records.config import Config, Source, web_address
from kbgen.records.permalinks import declared_repos, repo_key

UNWORDED = "Operator question {}"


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
        for home in map(web_address, (settings.get("repo", ""), *settings.get("aliases", ()))):
            if home:
                self.repos.setdefault(repo_key(home), key)

    def main_address(self, home: str) -> str:
        """The `repo` of the source that has this address as an alias, or else the address."""
        key = self.repos.get(repo_key(home), "")
        known = self.config.sources.get(key, Source())
        return known.home or self.wanted.get(key, {}).get("repo") or home

    def repos_of(self, key: str) -> dict[str, str]:
        """The repositories as a record of this source sees them: one that it shares is its own."""
        wanted = self.wanted.get(key, {})
        known = self.config.sources.get(key, Source())
        addresses = [known.repo or wanted.get("repo", ""), *known.aliases]
        own = {repo_key(home): key for home in map(web_address, addresses) if home}
        if all(self.repos.get(repo) == key for repo in own):
            return self.repos
        return {**self.repos, **own}

    def write_into(self, text: str) -> str:
        """kbgen.yml with what it lacked. No value that it has is replaced."""
        new = {key: self.wanted[key] for key in self.wanted if key not in self.config.sources}
        text = yaml_edit.extend(text, ("sources",), new) if new else text
        for key, settings in self.wanted.items():
            if key in new:
                continue
            known = self.config.sources[key]
            for at, value, old in _each_setting(known, settings):
                if not old:
                    text = yaml_edit.add(text, ("sources", key, *at), value)
                elif at[0] == "questions" and old == UNWORDED.format(at[-1]):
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
