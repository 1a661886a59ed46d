"""The functions that `import kbgen` offers. They print nothing."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.lockfiles.audit_results import AuditReport
from kbgen.pipeline.applies import applies as run_applies
from kbgen.pipeline.audit import audit as run_audit
from kbgen.pipeline.drift import drift as run_drift
from kbgen.pipeline.validate import validate as run_validate
from kbgen.pipeline.verify import verify as run_verify
from kbgen.records.base import Base, find_root, load_base
from kbgen.results import Report

StrPath = str | os.PathLike[str]


def load(path: StrPath = ".", files: Iterable[StrPath] = ()) -> Base:
    """Read the knowledge base at or above `path`; with `files`, only those records."""
    return load_base(find_root(Path(path)), map(Path, files))


def validate(base: Base | StrPath) -> Report:
    """Check records against the schema and each other, without git."""
    return run_validate(_loaded(base))


def verify(
    base: Base | StrPath,
    *,
    offline: bool = False,
    repos: Mapping[str, StrPath] | None = None,
    archive: StrPath | None = None,
) -> Report:
    """Validate, then check against upstream. `repos` gives sources a checkout or another URL."""
    return run_verify(_loaded(base), _options(offline, repos, archive))


def drift(
    base: Base | StrPath,
    to: Sequence[str] = (),
    *,
    all_releases: bool = False,
    offline: bool = False,
    repos: Mapping[str, StrPath] | None = None,
) -> Report:
    """Follow the evidence to the refs in `to`, to every release, or else to the newest."""
    refs = [to] if isinstance(to, str) else to
    return run_drift(_loaded(base), _options(offline, repos), refs, all_releases)


def applies(
    base: Base | StrPath,
    at: Sequence[str] = (),
    *,
    offline: bool = False,
    repos: Mapping[str, StrPath] | None = None,
) -> Report:
    """Each finding's state in the versions in `at`, or else in every release: `Report.applies`."""
    return run_applies(_loaded(base), _options(offline, repos), [at] if isinstance(at, str) else at)


def build(
    base: Base | StrPath,
    out: StrPath | None = None,
    *,
    keep_going: bool = False,
    strict: bool = False,
    offline: bool = False,
    repos: Mapping[str, StrPath] | None = None,
    archive: StrPath | None = None,
) -> Report:
    """Verify, then write the site to `out`, or the base's `build/`. Raises if it refuses to."""
    from kbgen.site.build import build_site
    from kbgen.site.publish.output import claim
    from kbgen.site.publish.policy import refusal
    from kbgen.site.publish.renderer import rendering

    loaded = _loaded(base)
    folder = claim(Path(out) if out else loaded.root / "build", loaded.root)
    with rendering(loaded.root) as renderer:
        options = replace(_options(offline, repos, archive), on_receipts=renderer.start)
        report = run_verify(loaded, options, compare=True)
        if reason := refusal(report, keep_going, strict):
            raise KbgenError(f"the site was not built: {reason}", "`kbgen.verify` reports them")
        build_site(report, folder, renderer=renderer)
    return report


def audit(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    sites: StrPath | Iterable[StrPath] = (),
    packages: Iterable[str] = (),
    upgrades: Mapping[str, str] | None = None,
    environments: StrPath | Iterable[StrPath] = (),
    accept: Iterable[str] = (),
    config: StrPath | None = None,
) -> AuditReport:
    """Hold a project, or `packages`, against published sites. The defaults are the command's."""
    places = [Path(path) for path in _several(paths)]
    return run_audit(
        places,
        _several(sites),
        _several(packages),
        (upgrades or {}).items(),
        environments=[Path(path) for path in _several(environments)],
        accept=_several(accept),
        settings_file=Path(config) if config else None,
    )


def _several(given: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def _loaded(base: Base | StrPath) -> Base:
    return base if isinstance(base, Base) else load(base)


def _options(
    offline: bool, repos: Mapping[str, StrPath] | None, archive: StrPath | None = None
) -> Options:
    places = {name: os.fspath(place) for name, place in (repos or {}).items()}
    return Options(offline, places, Path(archive) if archive else None)
