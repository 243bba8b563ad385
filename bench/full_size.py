"""L1Graph's whole leave-one-out at the size of HMDD v4, and a large sample of it without an ontology."""

from collections.abc import Iterator

import mirlink
from bench.harness import CORES, Figure, long_job
from bench.scaling import SIZES

SAMPLE = 1000


def run() -> Iterator[Figure]:
    data = mirlink.synthetic(*SIZES[1])
    taken, note = long_job(mirlink.L1Graph(), data, mirlink.LeaveOneOut(), [CORES])
    yield Figure("L1Graph, 1,900 × 2,400: all 31,500 strict folds", taken, note=note)
    taken, note = long_job(
        mirlink.L1Graph(), mirlink.Dataset(data.known), mirlink.LeaveOneOut(SAMPLE), [CORES]
    )
    note += (
        f"; at this pace, set-up included, all would take {taken[CORES] * SIZES[1][2] / SAMPLE / 60:.0f} min"
    )
    yield Figure(f"L1Graph, 1,900 × 2,400, no ontology: {SAMPLE:,} strict folds", taken, note=note)
