import pytest

from tests.released.world import World


@pytest.fixture
def world(tmp_path, monkeypatch, index):
    """The base names a package, so the index is an empty one on loopback."""
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    return World(tmp_path)
