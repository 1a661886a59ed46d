"""The calls and attributes that the released pages about the Python API showed, and no others."""

import inspect
from operator import attrgetter

import pytest

import kbgen

UPSTREAM = "offline repos"
# For each function: the arguments that may be given by position, then those given by name.
ARGUMENTS = {
    "load": ("path files", ""),
    "validate": ("base", ""),
    "verify": ("base", f"{UPSTREAM} archive"),
    "drift": ("base to", f"{UPSTREAM} all_releases"),
    "applies": ("base at", UPSTREAM),
    "build": ("base out", f"{UPSTREAM} archive keep_going strict"),
    "audit": ("paths", "sites packages upgrades"),
}
ATTRIBUTES = {
    "Base": "root config records",
    "Record": "id file body meta",
    "Report": "results checks applies drift diagnostics summary",
    "RecordResult": "record checks diagnostics drift states proof first_preview first_stable",
    "Check": "finding kind target status basis message hint line excerpt.text",
    "Applies": "finding source release version state ground message",
    "StateRange": "releases state ground message",
    "Drift": "finding target to state message place.path place.start place.end",
    "Diagnostic": "rule severity finding file line message hint",
    "AuditReport": "findings skipped upgrades sites",
    "AuditedFinding": "package version finding title state severity consequence fixed_in url",
    "SkippedPackage": "package reason covered",
    "KbgenError": "message hint",
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_function_takes_the_arguments_that_the_manual_showed(name):
    positional, named = (names.split() for names in ARGUMENTS[name])
    signature = inspect.signature(getattr(kbgen, name))
    assert list(signature.bind(*positional).arguments) == positional
    signature.bind(**dict.fromkeys(positional + named))
    # Every argument but `base` is optional.
    signature.bind(*(argument for argument in positional if argument == "base"))


@pytest.mark.parametrize("release", ["ce2121c"])
def test_the_values_have_the_attributes_that_the_manual_showed(world, tmp_path):
    repos = {"widget": world.repo.removeprefix("--repo=widget=")}
    base = kbgen.load(world.root, [world.root / "findings/sends-twice.md"])
    verified = kbgen.verify(base, repos=repos)
    placed = kbgen.applies(base, repos=repos)
    [result] = placed.results
    (tmp_path / "requirements.txt").write_text("widget==1.0.0\ngadget>=1\n")
    audited = kbgen.audit(tmp_path / "requirements.txt", sites=world.stored / "findings.json")
    with pytest.raises(kbgen.KbgenError) as raised:
        kbgen.load(tmp_path)

    values = [
        base,
        result.record,
        verified,
        result,
        next(iter(verified.checks)),
        next(iter(placed.applies)),
        result.states[0],
        next(iter(kbgen.drift(base, repos=repos).drift)),
        verified.diagnostics[0],
        audited,
        audited.findings[0],
        audited.skipped[0],
        raised.value,
    ]
    for value, (kind, names) in zip(values, ATTRIBUTES.items(), strict=True):
        assert isinstance(value, getattr(kbgen, kind))
        attrgetter(*names.split())(value)
    lowest = result.states[0].releases[0]
    assert (lowest.name, lowest.version) == ("v1.0.0rc1", "1.0.0rc1")
    assert (verified.exit_code(), audited.exit_code(fail_on="high")) == (0, 1)
