"""Turns a score matrix into a ranked list of new candidates."""

import logging
from numbers import Integral

import numpy as np
import pandas as pd

from mirlink._types import Floats, Ints
from mirlink.dataset import Dataset
from mirlink.errors import InputError
from mirlink.implied import implied_pairs, known_via

logger = logging.getLogger(__name__)


def list_candidates(
    data: Dataset, scores: Floats, rows: Ints, columns: Ints, *, top: int | None, include_implied: bool
) -> pd.DataFrame:
    """The unknown pairs among `rows` × `columns`, best first."""
    if top is not None and (not isinstance(top, Integral) or top < 1):
        raise InputError(f"top must be a whole number of at least 1; got {top!r}.")
    rows, columns = rows[_label_order(data.mirnas[rows])], columns[_label_order(data.diseases[columns])]
    i, j = np.nonzero(~data.known[np.ix_(rows, columns)])
    order = np.argsort(-scores[rows[i], columns[j]], kind="stable")
    rows, columns = rows[i[order]], columns[j[order]]
    implied = data.cached("implied_pairs", lambda: implied_pairs(data))[rows, columns]

    shown = np.flatnonzero(~implied | include_implied)[:top]
    reach = shown[-1] if len(shown) == top else len(rows)
    left_out = 0 if include_implied else int(implied[:reach].sum())
    if left_out:
        logger.info("Left out %d implied pairs: known for a narrower disease or another locus.", left_out)

    rows, columns, implied = rows[shown], columns[shown], implied[shown]
    via = np.full(len(shown), "", dtype=object)
    via[implied] = known_via(data, rows[implied], columns[implied]) if implied.any() else []
    table = pd.DataFrame(
        {
            "rank": np.arange(1, len(shown) + 1),
            "mirna": data.mirnas[rows],
            "disease": data.diseases[columns],
            "score": scores[rows, columns],
            "known_via": via,
        }
    )
    table.attrs["implied_left_out"] = left_out
    return table


def _label_order(labels: pd.Index) -> Ints:
    # Labels of mixed types do not compare, but their texts do.
    order: Ints = (labels.astype(str) if labels.dtype == object else labels).argsort()
    return order
