"""What a job tells its user while it runs: a progress bar, and each row that failed."""

import logging

from tqdm import tqdm

from hf_wordpair.formats.characters import printable

from .chunks import Chunk

logger = logging.getLogger(__name__)


class JobProgress:
    """The bar counts the input's bytes, whose total is known without reading them."""

    def __init__(self, total_bytes: int | None, visible: bool) -> None:
        self.records = self.failures = 0
        self._bar = tqdm(total=total_bytes, unit="B", unit_scale=True, leave=False, disable=not visible)

    def advance(self, chunk: Chunk, records: int, failures: list[str]) -> None:
        self.records += records
        self.failures += len(failures)
        if failures:
            with tqdm.external_write_mode():
                for failure in failures:
                    logger.error("skipped: %s", printable(failure))
        self._bar.set_postfix_str(f"{self.records:,} records", refresh=False)
        self._bar.update(int(sum(row.size for row in chunk)))

    def close(self) -> None:
        self._bar.close()
