"""Tells which column of a table of pairs is which, from its header or its content."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mirlink._matrices import examples
from mirlink.errors import InputError, UnknownNameError
from mirlink.io.cells import are_marks, is_missing, number, pmids
from mirlink.io.tables import Table, filled
from mirlink.loci import looks_like_mirna
from mirlink.names import folded, tidy

# The headers of each role, in order of preference, as letters and digits in lower case.
_HEADERS = {
    "mirna": "mirna microrna mir mirbase maturemirna precursor lncrna circrna pirna ncrna rna drug compound "
    "microbe metabolite gene",
    "disease": "disease cancer cancertype mesh disorder diagnosis illness pathology phenotype indication "
    "condition tumor target",
    "pmid": "pmid pubmed",
    "category": "category code evidencecategory evidencecode evidencetype",
    "label": "label association associated isassociated known isknown interaction link islink value y class",
    "species": "species organism",
}
_ENDINGS = ("", "s", "name", "names", "symbol", "term", "id", "ids", "accession", "index", "idx")
_RANKS = {
    role: {word + ending: (i, j) for i, word in enumerate(words.split()) for j, ending in enumerate(_ENDINGS)}
    for role, words in _HEADERS.items()
}
_DISEASE_QUALIFIER = re.compile(r"^(associated|related|human|typeof|nameof)|\d+$")
# Headers that as often stand above something else, in a table that has its diseases in another column.
_LOOSE_HEADER = re.compile(r"phenotype|indication|condition|tumor|target")
_SIGN = re.compile(r"\s*(pos|neg)", re.IGNORECASE)
_TITLE = re.compile(r"(suppl\w*\.? )?table\b")
_OTHER_HEADERS = frozenset(
    {"x", "v1", "v2", "id", "no", "index", "name", "names", "from", "to", "source", "node1", "node2"}
)
_DISEASE_WORD = re.compile(
    r"neoplas|cancer|tumou?r|disease|disorder|syndrome|failure|infect|diabet|(oma|emia|itis|osis|pathy)s?\b"
    r"|^(mesh:)?d\d{6,9}$|^doid:",
)
_MIRNA_WORD = re.compile(r"(mir|let)-?\d")
_MARK = re.compile(r"\s*([x*+✓]|\d{1,3}([.,]\d+)?|(up|down)([- ]?regulated)?)\s*", re.IGNORECASE)
_TITLE_ROWS = 30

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


def header_key(cell: str) -> str:
    """A header's letters and digits, less any remark in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", folded(cell))


def header_role(cell: str) -> str | None:
    """The role of a column that is called `cell`, if that is a usual name for one."""
    key = header_key(cell)
    return next((role for role, ranks in _RANKS.items() if key in ranks), None)


def is_header_word(cell: str) -> bool:
    """Whether `cell` is what people call a column of names."""
    return header_key(cell) in _OTHER_HEADERS or header_role(cell) in ("mirna", "disease")


def looks_like_disease(name: object) -> bool:
    """Whether `name` is short and has a word or ending that diseases have."""
    text = folded(name)
    return text.count(" ") < 8 and bool(_DISEASE_WORD.search(text))


def find_columns(table: Table, chosen: Mapping[str, Choice], header: bool | None = None) -> Columns:
    """The columns of `table`. `chosen` names some of them, by header or by number from 1."""
    chosen = {role: choice for role, choice in chosen.items() if choice is not None}
    for role, choice in chosen.items():
        if not isinstance(choice, str | int):
            raise InputError(f"{role}_column must be a header or a number from 1; got {choice!r}.")
    start, has_header = _first_row(table, chosen, header)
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
    for role in _HEADERS:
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
        and _share(content[roles["mirna"]], _is_text) > 0.5
    ):
        raise table.error(
            start, f"{odd[0]!r} is no disease. Give one pair to a row, or a matrix of only 0 and 1"
        )
    return Columns(roles, names, start + has_header)


def _share(cells: list[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in cells) / max(len(cells), 1)


def _is_text(cell: str) -> bool:
    return number(cell) is None


def _first_row(table: Table, chosen: Mapping[str, Choice], header: bool | None) -> tuple[int, bool]:
    """The first row below any titles, and whether it is a header."""
    top = table.rows[:_TITLE_ROWS]
    named = {
        header_key(choice) for choice in chosen.values() if isinstance(choice, str) and not choice.isdecimal()
    }
    full = [i for i, row in enumerate(top) if filled(row) > 1 and not _TITLE.match(folded(row[0]))]
    if not full:
        raise table.error(0, "expected at least two columns, separated by tabs, commas or semicolons")
    # Whatever comes before the first miRNA is a title or a header.
    data = next((i for i in full if any(map(looks_like_mirna, top[i]))), None)
    if data is not None and 2 * sum(any(map(looks_like_mirna, row)) for row in top[data:]) <= len(top) - data:
        data = None
    if header is not False:
        for i in reversed(full[: full.index(data)]) if data is not None else full:
            keys = set(map(header_key, top[i]))
            if keys & named or all(keys & _RANKS[role].keys() for role in ("mirna", "disease")):
                return i, True
    # A first row with an odd name is still data if it has a number, a miRNA, a disease or a name that recurs.
    above = [i for i in full if data is not None and i < data]
    if above and header is not False:
        row = [cell for cell in top[above[-1]] if cell.strip()]
        is_data = any(not _is_text(cell) or _MIRNA_WORD.search(folded(cell)) for cell in row)
        others = {tuple(map(folded, other[: len(row)])) for other in table.rows[above[-1] + 1 :][:2000]}
        below = {cell for other in others - {tuple(map(folded, row))} for cell in other}
        has_name = any(looks_like_disease(cell) or folded(cell) in below for cell in row)
        if not is_data and (any(map(_is_only_a_header, row)) or not has_name):
            return above[-1], len(row) >= filled(top[data or 0]) - 1 or bool(header)
    first = next((i for i in full if not top[i][0].startswith("# ")), full[0])
    if header is None and (data is None or first < data):
        rest = table.rows[first + 1 : first + 200]
        header = bool(named) or any(
            _is_only_a_header(cell) or _heads_numbers(cell, [row[i] for row in rest if len(row) > i])
            for i, cell in enumerate(top[first])
        )
    return first, bool(header)


def _is_only_a_header(cell: str) -> bool:
    return is_header_word(cell) and not folded(cell).startswith(("cancer", "tumor"))


def _heads_numbers(cell: str, below: list[str]) -> bool:
    return _is_text(cell) and pmids(cell) is None and _share(below, _is_text) == 0 < len(below)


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
        i: (*_RANKS[role][key], key != header_key(names[i]))
        for i, key in enumerate(keys)
        if key in _RANKS[role] and i not in taken.values()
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
        if role in chosen or (at := roles.get(role)) is None or _share(content[at], test) > 0.1:
            continue
        is_loose = role == "mirna" or _LOOSE_HEADER.match(header_key(names[at]))
        others = [i for i in range(len(names)) if i not in roles.values()]
        plain = [i for i in others if _share(content[i], test) > 0.3]
        named = [i for i in others if header_key(names[i]) in _RANKS[role] and _share(content[i], _is_text)]
        if plain and is_loose:
            del roles[role]
        elif named and not _share(content[at], _is_text):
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
        return [i for i, cells in enumerate(content) if i not in roles.values() and _share(cells, test) > 0.5]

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
        others = free(_is_text) or free(bool)[:2]
        if len(others) == 1 and "disease" not in roles and len(free(bool)) == 2:
            others = free(bool)
        if len(others) != 2 - ("disease" in roles):
            raise ambiguous("mirna", "miRNAs")
        shares = [_share(content[i], looks_like_disease) for i in others]
        roles["mirna"] = others[-1] if shares[0] > shares[-1] + 0.2 else others[0]
    if "disease" not in roles:
        texts = [i for i in free(_is_text) if i not in free(looks_like_mirna)] or free(bool)
        if texts and all(_share(content[i], _MARK.fullmatch) > 0.5 for i in texts):
            texts = texts[:1]  # a matrix of counts or ticks, which is refused as such
        beside = [i for i in texts if i > roles["mirna"]][:1] + [i for i in texts if i < roles["mirna"]][-1:]
        likely = [i for i in texts if _share(content[i], looks_like_disease) > 0.1]
        found = [i for i in beside if i in likely] or ([] if likely or len(beside) > 1 else beside)
        if names and len(likely) == 1:
            found = likely
        # Without a header, a description may follow the disease; a second disease may not.
        following = content[found[0] + 1] if found and found[0] + 1 in texts else []
        own = content[found[0]] if found else []
        short = _share(following, lambda cell: looks_like_disease(cell) and len(cell.split()) < 4)
        is_listed = short > min(0.5, _share(own, looks_like_disease) / 2) or set(own) & set(following)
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
