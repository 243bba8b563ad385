"""Tells a file's layout, and which way round it is: pairs of names, pairs of numbers, or a matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mirlink._matrices import examples
from mirlink._types import Axis, StrPath
from mirlink.errors import InputError
from mirlink.io.cells import is_error, number, whole_number
from mirlink.io.columns import named_columns
from mirlink.io.formats import Array, as_table, read_data
from mirlink.io.hints import Hints
from mirlink.io.index_pairs import indexed_source
from mirlink.io.matrices import as_matrix, has_names
from mirlink.io.name_lists import NameList, split_names, table_names
from mirlink.io.pairs import record_source, table_source
from mirlink.io.source import AXES, PLURAL, Source, each, matrix_source
from mirlink.io.tables import Table, filled
from mirlink.io.vocabulary import looks_like_disease
from mirlink.loci import looks_like_mirna
from mirlink.matching import label_matcher
from mirlink.names import folded


def read_source(path: StrPath, hints: Hints) -> Source:
    """The associations in `path`, whatever their layout."""
    data = read_data(path, binary=True)
    if isinstance(data, Array) and data.values.ndim == 2 and data.values.dtype.kind in "iuf":
        tall = data.values.T if len(data.values) == 2 else data.values
        if tall.shape[1] in (2, 3) and (tall[:, :2] > 1).any(axis=0).all():
            data = as_table(Array(data.name, tall))
    has_columns = bool(named_columns(hints.columns))
    if isinstance(data, Array) or (not has_columns and _is_matrix(data, hints)):
        data, notes = (data, []) if isinstance(data, Array) else _without_repeats(data, hints)
        source = _oriented_source(as_matrix(data, blank=0), data.name, hints)
        return source._replace(notes=source.notes + notes)
    if len(hints.names) == 1 and not has_columns:
        column = as_table(read_data(path, split=split_names))
        if 2 * sum(filled(row) == 1 for row in column.rows) > len(column.rows):
            return _parallel_source(table_names(column), hints)
    source = table_source(_with_repeats_apart(data, hints), hints.columns, hints.header)
    live = source.rows[source.rows["dropped"] == ""]
    numbered = [
        each(live[axis], lambda cell: whole_number(cell or "") is not None).astype(bool) for axis in AXES
    ]
    if len(live) and all(own.mean() > 0.5 for own in numbered):
        if not (is_pair := numbered[0] & numbered[1]).all():
            raise InputError(
                f"{source.name}, line {live['line'].iloc[is_pair.argmin()]}: expected two whole numbers."
            )
        return indexed_source(source, hints)
    if hints.transpose:
        source = source.swapped()
    return _with_lists(source, hints)


def _is_matrix(table: Table, hints: Hints) -> bool:
    """Beside its first column, a matrix holds numbers. So do pairs of numbers, but few of them 0 or 1."""
    rows = table.rows[len(table.rows) // 2 :][:20]
    edge = min(next(i for i, cell in enumerate(row) if cell.strip()) for row in rows)
    rows = [["" if is_error(cell) else cell for cell in row[: edge + 51]] for row in rows]
    values = [number(cell) for row in rows for cell in row[edge + 1 :] if cell.strip()]
    if not values or 5 * values.count(None) > len(values):
        return False
    if 2 * sum(number("".join(row[edge + 1 : edge + 2])) is None for row in rows) > len(rows):
        return False
    if max(map(filled, rows)) > 5:
        return True
    cells = [[number(cell) for cell in row[edge : edge + 2]] for row in table.rows if len(row) > edge + 1]
    pairs = [(first, second) for first, second in cells if second is not None and second == second]
    above_one = sum(second > 1 for _, second in pairs)
    is_counted = any((first or 0) > 1 for first, _ in pairs)
    # With only two diseases, one column of index pairs is all 0 and 1; the lists then tell.
    if is_counted and len(hints.names) == 2 and len(pairs) not in map(hints.size, AXES):
        return False
    return not (2 * above_one > len(pairs) or (above_one and is_counted))


def _without_repeats(table: Table, hints: Hints) -> tuple[Table, list[str]]:
    """A matrix less its repeated rows, unless other inputs count on their places."""
    first: dict[object, int] = {}
    for position, row in enumerate(table.rows):
        first.setdefault("\t".join(row) if number(row[0]) is None else position, position)
    is_positional = hints.names or not all(map(has_names, hints.similar.values()))
    if is_positional or len(first) == len(table.rows):
        return table, []
    kept = table._replace(
        rows=[table.rows[i] for i in first.values()], lines=[table.lines[i] for i in first.values()]
    )
    repeats = sorted(set(table.lines) - set(kept.lines))
    return kept, [f"Passed over rows that repeat an earlier one: line {', '.join(map(str, repeats[:10]))}."]


def _oriented_source(frame: pd.DataFrame, name: str, hints: Hints) -> Source:
    values, lines = frame.to_numpy(), np.array(frame.attrs.get("lines", range(1, len(frame) + 1)))
    if not values.size:
        raise InputError(f"{name} is empty: its shape is {values.shape}.")
    if (bad := (values != 0) & (values != 1)).any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        place = repr(frame.columns[column]) if has_names(frame.columns) else column + 1
        found = (
            "a missing value, such as NA or #N/A," if np.isnan(value := values[row, column]) else f"{value:g}"
        )
        raise InputError(
            f"{name}, line {lines[row]}: associations must hold only 0 and 1; "
            f"found {found} in column {place}."
        )
    transposed, reason = _orientation(frame, hints)
    order = AXES[::-1] if transposed else AXES
    listed = {axis: _side_names(own, axis, name, hints) for axis, own in zip(order, frame.axes, strict=True)}
    note = f"Read a matrix with {PLURAL[order[0]]} in rows and {PLURAL[order[1]]} in columns, {reason}."
    return matrix_source(name, values, listed, lines)._replace(notes=[note])


def _orientation(frame: pd.DataFrame, hints: Hints) -> tuple[bool, str]:
    """Whether the miRNAs are in columns, and how that is known."""
    if hints.transpose is not None:
        return hints.transpose, "as asked"

    def lean(test: Callable[[Any], bool], axis: Axis) -> float:
        """Above zero if the labels that pass `test`, which are of `axis`, point to a transposed matrix."""
        rows, columns = (
            np.mean([test(label) for label in side]) if has_names(side) else 0 for side in frame.axes
        )
        return float(columns - rows if axis == "mirna" else rows - columns)

    def among(labels: pd.Index) -> Callable[[Any], bool]:
        known = set(map(folded, labels))
        return lambda label: folded(label) in known

    def misfits(shape: tuple[int, ...]) -> int:
        return sum(hints.size(axis) not in (None, size) for axis, size in zip(AXES, shape, strict=True))

    for score, reason in (
        (lean(looks_like_mirna, "mirna"), "by its labels"),
        (
            sum(lean(among(labels), axis) for axis, labels in hints.similar.items()),
            "by the similarities' labels",
        ),
        (misfits(frame.shape) - misfits(frame.shape[::-1]), "by the sizes of the other inputs"),
        (lean(looks_like_disease, "disease"), "by its labels"),
    ):
        if abs(score) > 0.2:
            return score > 0, reason
    return False, "as nothing says otherwise; use transpose if that is wrong"


def _side_names(own: pd.Index, axis: Axis, name: str, hints: Hints) -> pd.Index:
    if axis not in hints.names:
        similar = hints.similar.get(axis)
        can_borrow = similar is not None and len(similar) == len(own) and has_names(similar)
        return similar if can_borrow and not has_names(own) else own
    given = hints.names[axis]
    labels = given.labels()
    if len(labels) != len(own):
        raise InputError(
            f"{given.source} has {len(labels):,} names, but {name} has {len(own):,} {PLURAL[axis]}."
        )
    if has_names(own) and list(map(folded, own)) != list(map(folded, labels)):
        raise InputError(
            f"{name} has its own labels for the {PLURAL[axis]}, and they differ from {given.source}."
        )
    return labels


def _parallel_source(column: NameList, hints: Hints) -> Source:
    ((axis, given),) = hints.names.items()
    if len(column.names) != len(given.names):
        raise InputError(
            f"{column.source} has one column of {len(column.names):,} names, so {given.source} must have the "
            f"other name of each pair; it has {len(given.names):,}."
        )
    pairs = {each_axis: given.names if each_axis == axis else column.names for each_axis in AXES}
    source = record_source(
        pd.DataFrame(pairs, index=range(1, len(column.names) + 1), dtype=object), column.source
    )
    return source._replace(notes=[f"Paired each line with the same line of {given.source}."])


def _with_repeats_apart(table: Table, hints: Hints) -> Table:
    """Where two names of a list differ only in spaces, a cell spelled as the second means that one."""
    labels = {
        name: label
        for given in hints.names.values()
        for name, label in zip(given.names, given.labels(), strict=True)
        if folded(name) != folded(label) and given.names.count(name) == 1
    }
    return (
        table._replace(rows=[[labels.get(cell, cell) for cell in row] for row in table.rows])
        if labels
        else table
    )


def _listed_label(axis: Axis, labels: pd.Index) -> Callable[[Any], Any]:
    matcher = label_matcher(axis, labels, None, None)

    def find(name: Any) -> Any:
        if name in labels:
            return name
        found = matcher.closest(name)
        return labels[found.pop()] if len(found) == 1 else None

    return find


def _with_lists(source: Source, hints: Hints) -> Source:
    """Pairs of names, in the order of the name lists."""
    rows = source.rows
    for axis, given in hints.names.items():
        source.listed[axis] = given.labels()
        found = each(rows[axis], _listed_label(axis, source.listed[axis]))
        absent = rows[pd.isna(found) & (rows["dropped"] == "")]
        if len(absent):
            raise InputError(
                f"{source.name}, line {absent['line'].iloc[0]}: "
                f"{given.source} lacks {examples(absent[axis].unique())}."
            )
        rows[axis] = pd.Series(found, dtype=object)
    return source
