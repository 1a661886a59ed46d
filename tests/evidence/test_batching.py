import pytest

from kbgen.evidence.git.batching import NoProgressError, run_batched
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import NeedsFetch


@pytest.fixture
def store():
    store = Store()
    yield store
    store.close()


def test_shared_work_is_done_once_for_each_link_of_a_chain(store):
    done = []

    def work():
        assert store.batch is None
        done.append("searched")

    def job(needed):
        if len(done) < needed:
            store.batch.wait_for_work(work)
        return needed

    assert run_batched([store], job, [3, 1, 3]) == [3, 1, 3]
    assert (len(done), store.batch) == (3, None)


def test_a_job_that_stops_and_asks_for_nothing_is_an_error(store):
    def job(item):
        raise NeedsFetch

    with pytest.raises(NoProgressError):
        run_batched([store], job, [1])
    assert store.batch is None


def test_shared_work_that_never_helps_is_an_error(store):
    with pytest.raises(NoProgressError):
        run_batched([store], lambda item: store.batch.wait_for_work(lambda: None), [1])
