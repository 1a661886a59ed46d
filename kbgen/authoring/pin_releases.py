"""Recording what a release is, its commit and its archive's hash, in kbgen.yml."""

from collections.abc import Iterator

from kbgen.authoring import yaml_edit
from kbgen.authoring.config_access import source_named
from kbgen.authoring.edits import Edit
from kbgen.authoring.pin_results import PinResult, PinState
from kbgen.authoring.resolve_ref import release_tag
from kbgen.errors import KbgenError
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME, Pin, Source
from kbgen.records.permalinks import FULL_ID
from kbgen.records.record import Record

_HOW_TO_NAME = "give a version or a tag, as in --release SOURCE=1.2.0"


def release_named(base: Base, given: str) -> tuple[str, str]:
    name, _, version = given.rpartition("=")
    if not version.strip():
        raise KbgenError(f"--release {given} is not VERSION or SOURCE=VERSION")
    if not name and len(base.config.sources) > 1:
        raise KbgenError(f"say whose release {version} is", f"write --release SOURCE={version}")
    return source_named(base, name or None), version.strip()


def releases_to_pin(base: Base, record: Record) -> Iterator[tuple[tuple[str, str], bool]]:
    """Each source and version that a record names and that lacks a whole pin.

    With it comes whether the pin is required, as it is for a search.
    """
    source = base.config.sources.get(record.source or "")
    if not record.source or not source:
        return
    for search in record.meta.searches:
        if _lacks_a_pin(source, search.at):
            yield (record.source, search.at), True
    for version in record.meta.versions:
        if _lacks_a_pin(source, version):
            yield (record.source, version), False


def _lacks_a_pin(source: Source, version: str) -> bool:
    if FULL_ID.fullmatch(version.lower()):
        return False
    pin = source.pins.get(source.pin_name(version) or "", Pin())
    lacks_commit = source.repo and not pin.commit
    lacks_hash = source.readable_package and not pin.sha256
    return bool(lacks_commit or lacks_hash)


def _pin_name(upstream: Upstream, version: str, tag: str | None) -> str:
    """The name that the release's pin has in kbgen.yml, in any spelling, or is to have."""
    if tag:
        for name in upstream.source.pins:
            if release_tag(upstream, name) == tag:
                return name
    return upstream.source.pin_name(version) or version


def _tagged_commit(upstream: Upstream, tag: str | None) -> str | None:
    """None if upstream has no such release. Raises UnavailableError if that can't be told."""
    may_be_unseen = not tag and upstream.source.repo and not upstream.can_prove_absence
    if upstream.refresh_failed or may_be_unseen:
        raise upstream.why_unsure
    return upstream.tags[tag].commit if tag else None


def _archive_hash(upstream: Upstream, version: str) -> str | None:
    """None if the release has no source archive. Raises UnavailableError."""
    packages = upstream.packages
    if not packages:
        return None
    release = packages.release(version)
    if packages.fault or (release and release.url):
        return packages.archive_hash(version)
    return None


class PinRecorder:
    """Adds what a release's pin lacks. What a pin has is never replaced."""

    def __init__(self, base: Base) -> None:
        self.base = base
        self.settings = Edit.of(base.root, CONFIG_NAME)
        self.outcomes: list[PinResult] = []
        self._done: set[tuple[str, str]] = set()

    def record(self, upstream: Upstream, version: str, required: bool) -> None:
        """`required`: it is an error if there is no such release."""
        found: dict[str, str] = {}
        faults: list[UnavailableError] = []
        tag = None
        try:
            tag = release_tag(upstream, version)
            if commit := _tagged_commit(upstream, tag):
                found["commit"] = commit
        except UnavailableError as fault:
            faults.append(fault)
        release = (upstream.name, tag or version.removeprefix("v"))
        if release in self._done:
            return
        self._done.add(release)

        name = _pin_name(upstream, version, tag)
        pin = upstream.source.pins.get(name, Pin())
        if pin.commit:
            faults.clear()  # Git wasn't needed.
        if required or not pin.sha256:
            try:
                if sha256 := _archive_hash(upstream, version):
                    found["sha256"] = sha256
            except UnavailableError as fault:
                faults.append(fault)

        self._add(upstream, name, pin, found)
        for met in faults:
            self._report(upstream, name, "unchecked", met.reason, met.hint)
        if required and not (found or faults or pin.commit or pin.sha256):
            self._report(upstream, name, "error", "no such tag or package", _HOW_TO_NAME)

    def _add(self, upstream: Upstream, name: str, pin: Pin, found: dict[str, str]) -> None:
        for part, value in found.items():
            old = getattr(pin, part)
            if old not in (None, value):
                is_proof = part == "sha256" or upstream.can_prove_absence
                message = f"its {part} is now {value}, and the pin says {old}"
                hint = "a pin is never replaced: read what changed, delete it and run this again"
                self._report(upstream, name, "error" if is_proof else "unchecked", message, hint)
                return
        for part, value in found.items():
            if getattr(pin, part):
                continue
            at = ("sources", upstream.name, "pins", name, part)
            try:
                text = yaml_edit.add(self.settings.text, at, value, short_form="commit")
            except yaml_edit.UnsafeEditError as error:
                self._report(upstream, name, "error", str(error), f"add `{part}: {value}` by hand")
            else:
                self.settings = self.settings.to(text)
                self._report(upstream, name, "recorded", f"{part} {value}", None)

    def _report(
        self, upstream: Upstream, name: str, state: PinState, message: str, hint: str | None
    ) -> None:
        line = self.base.config_lines.of("sources", upstream.name, "pins", name)
        message = f"{upstream.name} {name}: {message}"
        self.outcomes.append(PinResult(state, CONFIG_NAME, line, message, hint))
