"""A source's page and `kbgen audit` work out their answers apart, and must give the same ones."""

from itertools import product
from mimetypes import guess_type
from urllib.parse import urlsplit

import kbgen
from tests.site.reading import build
from tests.support.servers import Server
from tests.support.upstream import HOME, numbered

VERSIONS = ("1.0.0", "1.1.0", "2.0.0rc1", "2.0.0")
CHANGES = {"fixes": "fixed", "brings": "arrives", "stays": "stays", "unknown": "unknown"}
CHANGES["gains"] = "gains"
# Each card's group, its finding, and the version that it offers as the fix.
CARDS = """cards => cards.map(card => [
    card.closest("[id^=group-]").id.slice(6),
    card.querySelector("h4 a").pathname.split("/").at(-2),
    card.querySelector(".kb-meta").textContent.match(/Fixed in (\\S+)$/)?.[1] ?? null,
])"""


def test_the_source_page_lists_what_audit_does(kb, upstream, index, tab):
    commits = []
    for day, version in enumerate(VERSIONS, 1):
        flawed = numbered(3, "flawed" if version == "1.1.0" else f"sound {version[0]}")
        files = {"kept": numbered(3), "edited": numbered(3, version), "flawed": flawed}
        commits.append(upstream.commit(files))
        upstream.tag(f"v{version}")
        index.publish(version, {"kept": numbered(3)}, on=f"2026-01-0{day}")
    kb.configure(package="pkg:pypi/widget")
    kept, edited = (upstream.link(commits[1], path, 2) for path in ("kept", "edited"))
    kb.finding(kept, id="always", half="capability")
    flaw = upstream.link(commits[1], "flawed", 2)
    kb.finding(flaw, id="bounded", introduced="1.1.0", fixed=f"{HOME}/commit/{commits[2]}")
    kb.finding(edited, id="once")
    kb.finding(f"{HOME}/commit/{commits[2]}", id="feature", half="capability")
    kb.finding(f"{HOME}/commit/{commits[2]}", id="change")
    kb.finding(kept, id="mistake", status="withdrawn", status_note="It was wrong.")
    assert build(kb, upstream).code == 0

    class Host(Server):
        def answer(self, request):
            file = kb.root / "build" / urlsplit(request.path).path.lstrip("/")
            file = file / "index.html" if file.is_dir() else file
            request.reply(200, file.read_bytes(), {"Content-Type": guess_type(file)[0]})

    def shown(query):
        tab.goto(f"{host.address}/sources/widget/?{query}")
        tab.wait_for_selector("[id^=group-]")
        return {tuple(card) for card in tab.eval_on_selector_all("[id^=group-] li", CARDS)}

    def audited(version, **more):
        return kbgen.audit(packages=[f"pkg:pypi/widget@{version}"], sites=host.address, **more)

    host, seen = Host(), set()
    try:
        for version in VERSIONS:
            listed = {c for c in shown(f"version={version}") if c[0] not in ("fixed", "not-yet")}
            found = audited(version).findings
            groups = [f.standing.replace("has", "included") for f in found]
            assert listed == {
                (g, f.finding, f.fixed_in) for g, f in zip(groups, found, strict=True)
            }
            seen |= {fix or state for state, _, fix in listed}
        for before, after in product(VERSIONS[:2], VERSIONS[2:]):
            (upgrade,) = audited(before, upgrades={"widget": after}).upgrades
            changes = {(CHANGES[card[0]], card[1]) for card in shown(f"from={before}&to={after}")}
            assert changes == {(each.effect, each.before.finding) for each in upgrade.findings}
            seen |= {change for change, _ in changes}
    finally:
        host.stop()
    assert seen == {"applies", "included", "lacks", "2.0.0", *CHANGES.values()}
