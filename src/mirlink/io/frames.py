"""Reads a DataFrame of pairs by the rules for a file."""

from typing import Any

import pandas as pd

from mirlink.errors import InputError
from mirlink.io.columns import find_columns
from mirlink.io.formats import cell_text
from mirlink.io.hints import Hints
from mirlink.io.listed_cells import one_pair_to_a_row
from mirlink.io.pairs import columns_source
from mirlink.io.source import AXES, Source
from mirlink.io.tables import Table


def frame_source(frame: pd.DataFrame, hints: Hints) -> Source:
    """The pairs in `frame`, whose rows count from 1."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Records must be a DataFrame; got {type(frame).__name__}.")
    if frame.shape[1] < 2:
        raise InputError(f"Records need a column 'mirna' and a column 'disease'; these have {list(frame)}.")
    values = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = [[cell if type(cell) is str else _text(cell) for cell in row] for row in [list(frame), *values]]
    table = Table("records", rows, list(range(len(rows))))
    has_header = list(frame) != list(range(frame.shape[1])) or frame.empty
    table = table.below(not has_header)
    columns = find_columns(table, 0, has_header, hints.columns, hints.is_disease)
    source = columns_source(table, columns, hints)
    for axis in AXES:
        try:
            given = frame.iloc[:, columns.roles[axis]].dropna().drop_duplicates().tolist()
            # A name that is a number stays one.
            others = {name: _text(name) for name in given if not isinstance(name, str)}
        except TypeError as error:
            raise InputError(f"Each cell of the records must hold one value: {error}.") from None
        if originals := {text: name for name, text in others.items()}:
            source.rows[axis] = pd.Series(
                [originals.get(own, own) for own in source.rows[axis]], dtype=object
            )
    return one_pair_to_a_row(source, hints.is_disease)


def _text(cell: Any) -> str:
    return ";".join(map(cell_text, cell)) if isinstance(cell, tuple | list) else cell_text(cell)
