import pytest

from tests.released.world import RELEASES, World


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def world(release, tmp_path, monkeypatch, index):
    """The base names a package, so the index is an empty one on loopback."""
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    return World(release, tmp_path)
