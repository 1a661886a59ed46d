import json

import pytest

from tests.support.base import run
from tests.support.site_data import SiteFolder


@pytest.fixture
def site(tmp_path):
    return SiteFolder(tmp_path / "site")


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def write(project):
    """Takes files by name. A value that is not text is written as JSON."""

    def write(files):
        for name, content in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            (project / name).write_text(text)

    return write


@pytest.fixture
def audit(site, write):
    """Takes the project's files, or the text of its requirements.txt."""

    def audit(files, *args, format="json"):
        write({"requirements.txt": files} if isinstance(files, str) else files)
        return run("audit", "--from", site.save(), "--format", format, *args)

    return audit
