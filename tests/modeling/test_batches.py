import gc
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from tiny import RECORDS, nearly

from hf_wordpair.modeling.batches import CPU_BATCH_TOKENS, collection_deferred, plan_batches, run_batches

CPU = torch.device("cpu")


@pytest.fixture
def four_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


needs_openmp = pytest.mark.skipif(not torch.backends.openmp.is_available(), reason="workers need OpenMP")


def test_batches_keep_every_item_and_stay_within_the_budget(four_threads):
    generator = random.Random(0)
    for _ in range(300):
        longest, most = generator.choice([5, 60, 2 * CPU_BATCH_TOKENS]), generator.choice([None, 1, 12])
        lengths = sorted((generator.randint(1, longest) for _ in range(generator.randrange(80))), reverse=True)
        batches, workers = plan_batches(lengths, int, CPU, most)
        assert [length for batch in batches for length in batch] == lengths
        assert all(len(batch) == 1 or len(batch) * batch[0] <= CPU_BATCH_TOKENS for batch in batches)
        assert all(len(batch) <= (most or len(lengths)) for batch in batches)
        assert workers in (1, 2, 4)
        assert workers <= max(len(batches), 1)


@needs_openmp
@pytest.mark.parametrize(
    ("lengths", "sizes", "workers"),
    [
        ([30] * 4, [4], 1),
        ([30] * 10, [5, 5], 2),
        ([30] * 20, [5] * 4, 4),
        ([60, 50, 40, 30, 30, 20, 20, 20], [3, 5], 2),
        ([300, 10], [1, 1], 1),
        ([32] * 145, [12] * 12 + [1], 4),
    ],
)
def test_a_short_list_is_shared_out_if_the_shares_are_even_and_large_enough(four_threads, lengths, sizes, workers):
    batches, planned = plan_batches(lengths, int, CPU, None)
    assert (list(map(len, batches)), planned) == (sizes, workers)


def test_a_gpu_gets_large_batches_from_one_worker(four_threads):
    assert plan_batches([30] * 200, int, torch.device("cuda"), None) == ([[30] * 200], 1)


@needs_openmp
@pytest.mark.parametrize("workers", [1, 2, 4])
def test_workers_share_the_threads_out_and_give_them_back(four_threads, workers):
    seen = []
    run_batches(lambda _: seen.append(torch.get_num_threads()), range(9), workers)
    assert seen == [4 // workers] * 9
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
        run_batches(read, range(1000), 4)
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
