"""Which miRNA names are loci of one miRNA."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mirlink._types import Ints

_LOCUS = re.compile(r"((?:[a-z]{3,4}-)?(?:mir|let|lin)-?\d+[a-z]*)-\d{1,2}", re.IGNORECASE)


def without_locus(name: str) -> str:
    """`hsa-mir-16` for `hsa-mir-16-1`; any other name as it is."""
    match = _LOCUS.fullmatch(name)
    return match[1] if match else name


def locus_groups(mirnas: Iterable[object]) -> Ints:
    """A number per name, the same for the loci of one miRNA."""
    stems = np.array([without_locus(str(name).strip().casefold()) for name in mirnas], dtype=object)
    groups: Ints = pd.factorize(stems)[0]
    return groups
