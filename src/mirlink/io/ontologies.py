"""Reads MeSH, in each of its forms, and OBO."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from mirlink._types import StrPath
from mirlink.errors import InputError
from mirlink.io import files
from mirlink.io.tables import split_lines
from mirlink.names import tidy
from mirlink.ontology import Ontology, Term

_TREE_NUMBER = r"[A-Z]\d\d(?:\.\d{1,3})*"
_TREE_NUMBERS = re.compile(rf"{_TREE_NUMBER}(?:\s*[|;,]\s*{_TREE_NUMBER})*")
_TREE_LINE = re.compile(rf'(.*\S)\s*;[\s"]*({_TREE_NUMBER})[\s";,]*')
_DESCRIPTOR = re.compile(r"D\d{6}(?:\d{3})?")
_XML_START = re.compile(rb"\W*(\?xml|DOCTYPE Descriptor|DescriptorRecord)")
_OBO_TAG = re.compile(r'\s*(\w+):\s*(?:"((?:[^"\\]|\\.)*)"(.*)|((?:[^!{\\]|\\.)*))')
# MeSH is 13 levels deep. Memory grows with the square of a tree number's length.
_MAX_DEPTH = 64


def read_ontology(path: StrPath, categories: Iterable[str] | None = ("C", "F03")) -> Ontology:
    """A disease ontology from a file, or from a download such as "mesh:2024".

    The file is a MeSH tree file, MeSH descriptor XML, a table of descriptors or OBO, plain or gzipped.
    `categories` are the branches of MeSH to keep: by default diseases and mental disorders, with None all.
    """
    branches = _branches(categories)
    if isinstance(path, str) and path.lower().startswith("mesh:"):
        from mirlink.datasets import fetch

        path = fetch(path)
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"ontology must be a file or an Ontology; got {type(path).__name__}.")
    with files.open_bytes(path, files.MAX_STREAMED_BYTES) as stream:
        start = stream.read(256)
        if _XML_START.match(start.replace(b"\0", b"")):
            return _mesh(_xml_terms(_Counted(start, stream, path), path), branches, path)
        files.check_size(Path(path).expanduser().stat().st_size, path, files.MAX_BYTES)
        lines = files.text_lines(files.read_rest(stream, path, start), path)
    if "[Term]" in map(str.strip, lines):
        return Ontology(_obo_terms(lines, path), Path(path).name)
    sample = [line for line in lines[:200] if line.strip()]
    is_tree_file = 2 * sum(
        line.count(";") == 1 and bool(_TREE_LINE.fullmatch(line)) for line in sample
    ) > len(sample)
    return _mesh((_tree_terms if is_tree_file else _table_terms)(lines, path), branches, path)


def _branches(categories: Iterable[str] | None) -> tuple[str, ...]:
    if categories is None:
        return ("",)
    given = categories.split(",") if isinstance(categories, str) else categories
    branches = (
        tuple(str(category).strip().upper() for category in given) if isinstance(given, Iterable) else ()
    )
    if not branches or not all(re.fullmatch(rf"[A-Z]|{_TREE_NUMBER}", branch) for branch in branches):
        raise InputError(
            f"MeSH categories are letters or tree numbers, such as C or F03; got {categories!r}."
        )
    return branches


def _mesh(entries: Iterable[Term], branches: tuple[str, ...], path: StrPath) -> Ontology:
    """One term per heading, with those of its tree numbers that lie in `branches`."""
    kept: dict[str, Term] = {}
    outside: dict[str, str] = {}
    for entry in entries:
        numbers = tuple(number for number in entry.tree_numbers if number.startswith(branches))
        if not numbers:
            outside.setdefault(entry.name, entry.tree_numbers[0][:3] if entry.tree_numbers else "")
            continue
        if max(number.count(".") for number in numbers) >= _MAX_DEPTH:
            raise InputError(f"{path}: '{entry.name}' lies deeper than the limit of {_MAX_DEPTH} levels.")
        if entry.name in kept:
            numbers += kept[entry.name].tree_numbers
        kept[entry.name] = Term(entry.name, entry.id, entry.synonyms, tuple(sorted(set(numbers))))
    if not kept and not outside:
        raise InputError(
            f"{path} is not an ontology: expected a MeSH tree file, descriptor XML or table, or OBO."
        )
    if not kept:
        raise InputError(f"{path} has no heading in the MeSH categories {', '.join(branches)}.")
    outside = {name: branch for name, branch in outside.items() if name not in kept}
    return Ontology(kept.values(), Path(path).name, outside=outside)


def _tree_terms(lines: list[str], path: StrPath) -> Iterator[Term]:
    started = False
    for number, line in enumerate(lines, 1):
        if parts := _TREE_LINE.fullmatch(line):
            started = True
            yield Term(tidy(parts[1]), "", (), (parts[2],))
        elif started and line.strip(" \t;,") and not line.startswith("#"):
            raise InputError(f"{path}, line {number}: expected 'heading;tree number', found {line[:60]!r}.")


def _table_terms(lines: list[str], path: StrPath) -> Iterator[Term]:
    """Columns are told by content: tree numbers, the ID, then the heading and its entry terms."""
    table = split_lines(lines, str(path))
    sample = [[cell.strip() for cell in row] for row in table.rows[:200]]

    def column(pattern: re.Pattern[str]) -> int | None:
        found = (i for row in sample for i, cell in enumerate(row) if pattern.fullmatch(cell))
        return next(found, None)

    trees, ids = column(_TREE_NUMBERS), column(_DESCRIPTOR)
    if trees is None:
        return
    first = next(
        i for i, row in enumerate(sample) if _TREE_NUMBERS.fullmatch("".join(row[trees : trees + 1]))
    )
    filled = {i for row in sample[first:] for i, cell in enumerate(row) if re.search(r"[^\W\d]", cell)}
    texts = sorted(filled - {trees, ids})
    if not texts:
        return
    # A later column, such as a scope note, is no list of entry terms.
    has_synonyms = len(texts) > 1 and (
        texts[1] < trees or any("|" in "".join(r[texts[1] :][:1]) for r in sample)
    )
    for position, row in enumerate(table.rows[first:], first):
        cells = dict(enumerate(row))
        name, numbers = tidy(cells.get(texts[0], "")), cells.get(trees, "").strip()
        if not name or (numbers and not _TREE_NUMBERS.fullmatch(numbers)):
            raise table.error(position, "expected a heading and its tree numbers")
        yield Term(
            name,
            "" if ids is None else cells.get(ids, "").strip(),
            tuple(filter(None, map(str.strip, cells.get(texts[1], "").split("|")))) if has_synonyms else (),
            tuple(re.findall(_TREE_NUMBER, numbers)),
        )


class _Counted:
    """`start`, then the rest of `stream`, up to the limit for streamed files."""

    def __init__(self, start: bytes, stream: IO[bytes], path: StrPath) -> None:
        self._start, self._stream, self._path, self._size = start, stream, path, 0

    def read(self, size: int) -> bytes:
        chunk, self._start = self._start + self._stream.read(size), b""
        self._size += len(chunk)
        files.check_size(self._size, self._path, files.MAX_STREAMED_BYTES)
        return chunk


def _xml_terms(stream: _Counted, path: StrPath) -> Iterator[Term]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import ParseError, iterparse

    try:
        for _, record in iterparse(stream):
            if record.tag == "DescriptorRecord":
                name = tidy(record.findtext("DescriptorName/String", ""))
                terms = (
                    term.text or "" for term in record.iterfind("ConceptList/Concept/TermList/Term/String")
                )
                numbers = (number.text or "" for number in record.iterfind("TreeNumberList/TreeNumber"))
                synonyms = tuple(term for term in dict.fromkeys(map(tidy, terms)) if term not in ("", name))
                yield Term(
                    name, record.findtext("DescriptorUI", "").strip(), synonyms, tuple(map(tidy, numbers))
                )
                record.clear()
    except DefusedXmlException:
        raise InputError(f"{path} declares XML entities, which are not read. MeSH has none.") from None
    except (ParseError, LookupError) as error:
        raise InputError(f"{path} is damaged or incomplete XML: {error}.") from None


def _obo_terms(lines: list[str], path: StrPath) -> Iterator[Term]:
    for number, tags in _obo_stanzas(lines):
        if tags.get("is_obsolete") == ["true"]:
            continue
        if "id" not in tags:
            raise InputError(f"{path}, line {number}: this [Term] has no id.")
        mesh_ids = [
            ref.partition(":")[2] for ref in tags.get("xref", []) if ref.upper().startswith(("MSH", "MESH"))
        ]
        yield Term(
            tags.get("name", tags["id"])[0],
            tags["id"][0],
            tuple(tags.get("synonym", []) + tags.get("exact_synonym", [])),
            parents=tuple(tags.get("is_a", [])),
            other_ids=tuple(tags.get("alt_id", []) + mesh_ids),
        )


def _obo_stanzas(lines: list[str]) -> Iterator[tuple[int, dict[str, list[str]]]]:
    """The line number and tags of each [Term]. Only exact synonyms name the same disease."""
    start = 0
    tags: dict[str, list[str]] = {}
    for number, line in enumerate([*lines, "["], 1):
        if line.lstrip().startswith("["):
            if start:
                yield start, tags
            start, tags = number if line.strip() == "[Term]" else 0, {}
        elif start and not line.startswith("def:") and (parts := _OBO_TAG.match(line)):
            tag, quoted, scope, plain = parts.groups()
            if tag != "synonym" or (scope or "").split()[:1] == ["EXACT"]:
                tags.setdefault(tag, []).append(re.sub(r"\\(.)", r"\1", quoted or plain or "").strip())
