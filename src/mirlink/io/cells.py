"""Reads the number in a cell, however a person or a spreadsheet wrote it."""

import re

from mirlink.names import MISSING, folded

_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[,. ']\d{3})+")
_PMID = r"(?:pmid:? ?|https?://[a-z./]*pubmed[a-z.]*/)?([1-9]\d{0,8})(?:[.,]0+|/)?"


def number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or comma; NaN for a missing value; None for other text."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        text = folded(cell)
        if re.fullmatch(r"\d+(?:[.,]\d+)?", text):
            return number(text)
        return float("nan") if text in MISSING else _TRUTH.get(text)


def whole_number(cell: str) -> int | None:
    """The number in a cell if it is whole and not negative, as `7`, `7.0` and `7e+00` are."""
    value = number(cell)
    return int(value) if value is not None and 0 <= value < 2**53 and value.is_integer() else None


def pmids(cell: object) -> tuple[int, ...] | None:
    """The PubMed IDs in a cell, or None if it holds something else."""
    if isinstance(cell, str) and cell.isdecimal() and len(cell) < 10 and cell[0] != "0":
        return (int(cell),)
    text = folded(cell)
    if text in MISSING:
        return ()
    if _GROUPED_DIGITS.fullmatch(text):
        text = re.sub(r"\D", "", text)
    # A spreadsheet's 1.57E+07 has lost digits, but 1.5737576E+07 has not.
    if (parts := re.fullmatch(r"(\d)[.,](\d+)e\+?0?(\d)", text)) and len(parts[2]) >= int(parts[3]):
        text = str(whole_number(text))
    if not re.fullmatch(rf"{_PMID}(?:[;,| ]+{_PMID})*[;,|]?", text):
        return None
    return tuple(map(int, re.findall(_PMID, text)))
