import json
import textwrap
import zipfile

import pytest

from kbgen.probes.saved import probe_results
from kbgen.records.base import load_base


class Bench:
    """A guide, `one`, with a probe."""

    def __init__(self, kb):
        self.kb = kb
        self.root = kb.root
        self.saved = kb.root / "findings/one.probes/count.json"

    def script(self, code="print('{\"sends\": 2}')", dependencies=None, name="count.py"):
        block = f"# /// script\n# dependencies = {json.dumps(dependencies)}\n# ///\n"
        text = (block if dependencies is not None else "") + textwrap.dedent(code)
        return self.kb.write(f"findings/{name}", text)

    def record(self, *probes, id="one", status=None, **fields):
        probes = probes or [{"script": "count.py", "expect": {"sends": 2}, **fields}]
        return self.kb.finding(id=id, kind="guide", status=status, probes=list(probes))

    def run(self, *args):
        return self.kb.run("probe", *args)

    def one(self, *args):
        """The exit code, and the JSON entry of the only probe."""
        run = self.run("--format", "json", *args)
        [entry] = run.json["probes"]
        return run.code, entry

    def results(self):
        return probe_results(load_base(self.root).records[0])

    def states(self):
        return [result.state for result in self.results()]


@pytest.fixture
def bench(kb, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    bench = Bench(kb)
    bench.script()
    bench.record()
    return bench


@pytest.fixture
def widget(tmp_path, monkeypatch):
    """An index on disk, where widget 1.0 sends twice and 2.0 once."""
    folder = tmp_path / "simple" / "widget"
    folder.mkdir(parents=True)
    for version, sends in (("1.0", 2), ("2.0", 1)):
        info = f"widget-{version}.dist-info"
        with zipfile.ZipFile(folder / f"widget-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("widget.py", f"SENDS = {sends}\n")
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: widget\nVersion: {version}\n"
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")
    links = "".join(f'<a href="{w.name}">{w.name}</a>' for w in folder.iterdir())
    (folder / "index.html").write_text(links)
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_INDEX_URL", folder.parent.as_uri())
    return 'import json, widget\nprint(json.dumps({"sends": widget.SENDS}))'
