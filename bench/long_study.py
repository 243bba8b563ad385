"""L1Graph's leave-one-out at the size of HMDD v4, on samples large enough to hold the rare, slow folds."""

from collections.abc import Iterator

import mirlink
from bench.harness import CORES, Figure, long_job
from bench.scaling import SIZES


def run() -> Iterator[Figure]:
    full = mirlink.synthetic(*SIZES[1])
    for data, name, sample in ((full, "", 5000), (mirlink.Dataset(full.known), ", no ontology", 1500)):
        taken, note = long_job(mirlink.L1Graph(), data, mirlink.LeaveOneOut(sample), [CORES])
        minutes = taken[CORES] * SIZES[1][2] / sample / 60
        note += f"; all at this pace, set-up included: {minutes:.0f} min"
        yield Figure(f"L1Graph, 1,900 × 2,400{name}: {sample:,} of 31,500 strict folds", taken, note=note)
