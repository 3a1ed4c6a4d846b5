import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from tiny import RECORDS, nearly

from hf_wordpair.modeling.batches import CPU_BATCH_TOKENS, collection_deferred, cut_batches, run_batches

CPU = torch.device("cpu")


@pytest.fixture
def four_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


def test_batches_keep_every_item_and_stay_within_the_budget():
    lengths = [2 * CPU_BATCH_TOKENS, *range(200, 0, -1)]
    batches = cut_batches(lengths, lambda length: length, CPU, most=12)
    assert [length for batch in batches for length in batch] == lengths
    assert all(len(batch) * batch[0] <= CPU_BATCH_TOKENS for batch in batches[1:])
    assert max(map(len, batches)) == 12


@pytest.mark.skipif(not torch.backends.openmp.is_available(), reason="workers need OpenMP")
@pytest.mark.parametrize(("batches", "threads_each"), [(2, 4), (9, 2), (40, 1)])
def test_workers_share_the_threads_out_and_give_them_back(four_threads, batches, threads_each):
    seen = []
    run_batches(lambda _: seen.append(torch.get_num_threads()), range(batches), CPU)
    assert seen == [threads_each] * batches
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 4


def test_an_error_in_one_batch_stops_the_rest(four_threads):
    started = []

    def read(batch):
        started.append(batch)
        if batch == 0:
            raise ValueError("the first batch")
        threading.Event().wait(0.02)

    with pytest.raises(ValueError, match="the first batch"):
        run_batches(read, range(1000), CPU)
    assert len(started) < 1000


def test_workers_give_the_answers_of_one_text_at_a_time(four_threads, extract):
    assert extract(RECORDS, batch_size=1) == nearly(map(extract, RECORDS))


@pytest.mark.parametrize("was_enabled", [True, False])
def test_the_collector_rests_beside_a_gpu_and_is_left_as_it_was(was_enabled):
    (gc.enable if was_enabled else gc.disable)()
    try:
        with collection_deferred(torch.device("cpu")):
            assert gc.isenabled() == was_enabled
        with pytest.raises(KeyError), collection_deferred(torch.device("cuda")):
            assert not gc.isenabled()
            raise KeyError
        assert gc.isenabled() == was_enabled
    finally:
        gc.enable()
