"""Keeps a note that a model gives with every list from being shown thousands of times."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from mirlink.models import candidates

logger = logging.getLogger(__name__)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.by_wording: dict[object, list[logging.LogRecord]] = defaultdict(list)

    def emit(self, record: logging.LogRecord) -> None:
        # A study gives the total of implied pairs itself.
        if record.name != candidates.__name__:
            self.by_wording[record.msg].append(record)


@contextmanager
def notes_in_brief() -> Iterator[None]:
    """Hold back the models' notes, and then give the first of each kind."""
    source, collector = logging.getLogger("mirlink.models"), _Collector()
    source.addHandler(collector)
    source.propagate = False
    try:
        yield
    finally:
        source.removeHandler(collector)
        source.propagate = True
    for first, *others in collector.by_wording.values():
        more = f" There are {len(others):,} more notes like this one." if others else ""
        logger.log(first.levelno, "%s%s", first.getMessage(), more)
