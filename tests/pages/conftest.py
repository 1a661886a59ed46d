import pytest

from tests.support.web import Website


@pytest.fixture
def web():
    site = Website()
    yield site
    site.stop()


@pytest.fixture
def other_web():
    site = Website()
    yield site
    site.stop()


@pytest.fixture
def kb(kb):
    """Its source has no repository, so nothing but pages is read."""
    kb.configure(repo=None, label="Widget")
    return kb
