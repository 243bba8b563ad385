"""Tells which column of a table of pairs is which, from its header or its content."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mirlink._matrices import examples
from mirlink.errors import InputError, UnknownNameError
from mirlink.io.cells import are_marks, is_missing, is_text, number, pmids, share
from mirlink.io.first_row import first_row
from mirlink.io.tables import Table
from mirlink.io.vocabulary import HEADER_RANKS, header_key, looks_like_disease
from mirlink.loci import looks_like_mirna
from mirlink.names import tidy

_DISEASE_QUALIFIER = re.compile(r"^(associated|related|human|typeof|nameof)|\d+$")
# Headers that as often stand above something else, in a table that has its diseases in another column.
_LOOSE_HEADER = re.compile(r"phenotype|indication|condition|tumor|target")
_SIGN = re.compile(r"\s*(pos|neg)", re.IGNORECASE)
_MARK = re.compile(r"\s*([x*+✓]|\d{1,3}([.,]\d+)?|(up|down)([- ]?regulated)?)\s*", re.IGNORECASE)

Choice = str | int | None


class Columns(NamedTuple):
    """The position of each role that was found, the header if there is one, and the first row of data."""

    roles: dict[str, int]
    header: list[str] | None
    start: int

    def describe(self) -> str:
        shown = {"mirna": "miRNAs", "disease": "diseases", "pmid": "PMIDs", "category": "categories"}
        return ", ".join(
            f"{text} from "
            + (repr(self.header[at]) if self.header and self.header[at] else f"column {at + 1}")
            for role, text in shown.items()
            if (at := self.roles.get(role)) is not None
        )


def find_columns(table: Table, chosen: Mapping[str, Choice], header: bool | None = None) -> Columns:
    """The columns of `table`. `chosen` names some of them, by header or by number from 1."""
    chosen = {role: choice for role, choice in chosen.items() if choice is not None}
    for role, choice in chosen.items():
        if not isinstance(choice, str | int):
            raise InputError(f"{role}_column must be a header or a number from 1; got {choice!r}.")
    start, has_header = first_row(table, chosen.values(), header)
    body = table.rows[start + has_header :]
    if not body:
        raise InputError(f"{table.name} is empty: it has a header, but no rows.")
    sample = body[:: max(1, len(body) // 200)]
    sample = [row for row in sample if not has_header or row != table.rows[start]] or sample
    width = max(map(len, sample))
    names = None
    if has_header:
        names = [tidy(cell) for cell in table.rows[start]]
        # R writes row names without a header cell.
        row_names = all(len(row) == len(names) + 1 and row[0].strip().isdecimal() for row in sample)
        names = [""] * row_names + names
        width = max(width, len(names))
        names += [""] * (width - len(names))
    content = [
        [cell for row in sample if not is_missing(cell := "".join(row[i : i + 1]))] for i in range(width)
    ]

    roles = {role: _position(table, role, choice, names, width) for role, choice in chosen.items()}
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{table.name}: one column was chosen for two purposes.")
    for role in HEADER_RANKS:
        if (
            role not in roles
            and names
            and (found := _by_header(table, start, role, names, roles, content)) is not None
        ):
            roles[role] = found
    if names:
        marked = [cells for cells in content if cells and {*map(number, cells)} <= {0, 1}]
        if len(marked) > 1 and not {"mirna", "disease"} <= roles.keys():
            raise table.error(
                start,
                "this looks like a matrix, which may hold text only in its first row and column. "
                "If it is a table of pairs, name mirna_column and disease_column",
            )
        _doubt_headers(roles, content, names, chosen)
    _by_content(table, start, roles, content, names, "mirna" in chosen)
    diseases = content[roles["disease"]]
    odd = [cell.strip() for cell in diseases if _MARK.fullmatch(cell) or looks_like_mirna(cell)]
    if (
        2 * len(odd) > len(diseases)
        and "disease" not in chosen
        and share(content[roles["mirna"]], is_text) > 0.5
    ):
        raise table.error(
            start, f"{odd[0]!r} is no disease. Give one pair to a row, or a matrix of only 0 and 1"
        )
    return Columns(roles, names, start + has_header)


def _position(table: Table, role: str, choice: Choice, names: list[str] | None, width: int) -> int:
    if isinstance(choice, str):
        for form in (tidy, header_key):
            if form(choice) in (headers := [form(name) for name in names or ()]):
                return headers.index(form(choice))
        if not choice.isdecimal():
            known = (
                f"Its columns are {examples(list(filter(None, names)), 12)}" if names else "It has no header"
            )
            raise UnknownNameError(f"{table.name} has no column {choice!r}. {known}.")
    if not 1 <= int(choice or 0) <= width:
        raise InputError(f"{table.name} has columns 1 to {width}; {role}_column is {choice}.")
    return int(choice or 0) - 1


def _by_header(
    table: Table, start: int, role: str, names: list[str], taken: dict[str, int], content: list[list[str]]
) -> int | None:
    keys = [_DISEASE_QUALIFIER.sub("", key) if role == "disease" else key for key in map(header_key, names)]
    ranks = {
        i: (*HEADER_RANKS[role][key], key != header_key(names[i]))
        for i, key in enumerate(keys)
        if key in HEADER_RANKS[role] and i not in taken.values()
    }
    if role == "label":
        # A "negative" label is no link, but a negative association is one.
        signed = {i for i in ranks if keys[i] not in ("label", "class") and any(map(_SIGN.match, content[i]))}
        ranks = {i: rank for i, rank in ranks.items() if i not in signed and are_marks(content[i])}
    best = [i for i, rank in ranks.items() if rank == min(ranks.values())]
    if any(content[i] != content[best[0]] for i in best):
        raise table.error(
            start,
            f"several columns are called {examples(dict.fromkeys(names[i] for i in best))}. "
            f"Give one pair to a row, or choose {role}_column (--{role}-column) by number",
        )
    return best[0] if best else None


def _doubt_headers(
    roles: dict[str, int], content: list[list[str]], names: list[str], chosen: Mapping[str, Choice]
) -> None:
    """Move a role from a column of genes, conditions or serial numbers to the one that plainly has it."""
    for role, test in (("mirna", looks_like_mirna), ("disease", looks_like_disease)):
        if role in chosen or (at := roles.get(role)) is None or share(content[at], test) > 0.1:
            continue
        is_loose = role == "mirna" or _LOOSE_HEADER.match(header_key(names[at]))
        others = [i for i in range(len(names)) if i not in roles.values()]
        plain = [i for i in others if share(content[i], test) > 0.3]
        named = [
            i for i in others if header_key(names[i]) in HEADER_RANKS[role] and share(content[i], is_text)
        ]
        if plain and is_loose:
            del roles[role]
        elif named and not share(content[at], is_text):
            roles[role] = named[0]


def _by_content(
    table: Table,
    start: int,
    roles: dict[str, int],
    content: list[list[str]],
    names: list[str] | None,
    is_chosen: bool,
) -> None:
    """Add the roles that no header gave."""

    def free(test: Callable[[str], object]) -> list[int]:
        return [i for i, cells in enumerate(content) if i not in roles.values() and share(cells, test) > 0.5]

    def ambiguous(role: str, what: str) -> InputError:
        if table.delimiter == " ":
            return table.error(
                start, "cannot tell columns from a name that holds a space; separate them with tabs"
            )
        return table.error(
            start, f"cannot tell which column holds the {what}; name it with {role}_column (--{role}-column)"
        )

    if "mirna" not in roles and (mirnas := free(looks_like_mirna)):
        roles["mirna"] = mirnas[0]
    if "mirna" not in roles:
        # Other kinds of data: two columns of names, or of index numbers.
        others = free(is_text) or free(bool)[:2]
        if len(others) == 1 and "disease" not in roles and len(free(bool)) == 2:
            others = free(bool)
        if len(others) != 2 - ("disease" in roles):
            raise ambiguous("mirna", "miRNAs")
        shares = [share(content[i], looks_like_disease) for i in others]
        roles["mirna"] = others[-1] if shares[0] > shares[-1] + 0.2 else others[0]
    if "disease" not in roles:
        texts = [i for i in free(is_text) if i not in free(looks_like_mirna)] or free(bool)
        if texts and all(share(content[i], _MARK.fullmatch) > 0.5 for i in texts):
            texts = texts[:1]  # a matrix of counts or ticks, which is refused as such
        beside = [i for i in texts if i > roles["mirna"]][:1] + [i for i in texts if i < roles["mirna"]][-1:]
        likely = [i for i in texts if share(content[i], looks_like_disease) > 0.1]
        found = [i for i in beside if i in likely] or ([] if likely or len(beside) > 1 else beside)
        if names and len(likely) == 1:
            found = likely
        # Without a header, a description may follow the disease; a second disease may not.
        following = content[found[0] + 1] if found and found[0] + 1 in texts else []
        own = content[found[0]] if found else []
        short = share(following, lambda cell: looks_like_disease(cell) and len(cell.split()) < 4)
        is_listed = short > min(0.5, share(own, looks_like_disease) / 2) or set(own) & set(following)
        if not found or is_listed or (len(likely or texts) > 1 and (names or not likely)):
            raise ambiguous("disease", "diseases")
        roles["disease"] = found[0]
    if names is None and "pmid" not in roles and (found := free(_looks_like_pmid)):
        roles["pmid"] = found[0]
    # Beside the two names, a lone column of 0 and 1 may mark which pairs are links.
    rest = [i for i in free(bool) if i > min(roles["mirna"], roles["disease"])]
    if "label" not in roles and len(rest) == 1 and {number(cell) for cell in content[rest[0]]} == {0, 1}:
        if names is None:
            roles["label"] = rest[0]
        elif not is_chosen and not any(map(str.isalpha, content[rest[0]])):
            raise table.error(
                start,
                f"the column {names[rest[0]]!r} holds 0 and 1. If 0 means no link, call it 'label'; "
                "if every row is a link, name the columns to use with mirna_column (--mirna-column)",
            )


def _looks_like_pmid(cell: str) -> bool:
    return min(pmids(cell) or [0]) >= 10**6
