"""Refuses the zipped workbooks that the reader would misread, or could not hold."""

import io
import re
import zipfile

from mirlink.errors import InputError
from mirlink.io import files

#: Cells in a worksheet, from A1 to the last one used.
MAX_SHEET_CELLS = 10**8
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"')
# Its cell, and the start of its stored result, if it has one.
_FORMULA = re.compile(rb'c r="(\w+)"[^<>]*><(?:\w+:)?f\b[^<>]*>(?:[^<]*</(?:\w+:)?f>)?(<(?:\w+:)?v\b)?')
_RESULTS_ARE_STALE = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def checked_members(content: bytes, name: str) -> list[str]:
    """The files in a workbook."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files.check_size(sum(member.file_size for member in archive.infolist()), name, files.MAX_BYTES)
        members = archive.namelist()
        if not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(members):
            raise InputError(f"{name} is a zip archive, not a workbook. Unpack it, and pass the file inside.")
        stale = "xl/workbook.xml" in members and _RESULTS_ARE_STALE.search(archive.read("xl/workbook.xml"))
        for member in members:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                sheet = archive.read(member)
                _check_extent(sheet, name)
                _check_formulas(sheet, name, stale=bool(stale))
        return members


def _check_extent(sheet: bytes, name: str) -> None:
    """A sheet is read as a full rectangle, so one far cell could take all memory."""
    cells = _DIMENSION.findall(sheet, 0, 4096) or _CELL.findall(sheet)
    rows = max((int(row) for _, row in cells), default=0)
    letters = max(((len(column), column) for column, _ in cells), default=(0, b""))[1]
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"{name} has a sheet that reaches cell {letters.decode()}{rows}, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete the stray cells, or save it as CSV."
        )


def _check_formulas(sheet: bytes, name: str, *, stale: bool) -> None:
    """Libraries that write formulas store a blank or 0 as each result, which would read as "no link"."""
    for formula in _FORMULA.finditer(sheet) if b"f>" in sheet else ():
        if stale or not formula[2]:
            raise InputError(
                f"{name} has a formula that was never calculated, in cell {formula[1].decode()}. "
                "Recalculate and save it in a spreadsheet, or write values in place of formulas."
            )
