"""Checks the files that a command is to write, before the work starts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from mirlink.errors import InputError

_OTHER_FORMATS = frozenset(
    {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".npy", ".npz", ".mat", ".rds", ".rdata", ".parquet"}
    | {".feather", ".h5", ".pkl", ".html", ".pdf", ".docx", ".zip", ".tar", ".zst"}
)


class OutputFile(click.Path):
    """A file to write."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, readable=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value).expanduser()
        if not path.parent.is_dir():
            self.fail(f"There is no folder {path.parent}.", param, ctx)
        return super().convert(path, param, ctx)


class TableFile(OutputFile):
    """A file for a table, whose name does not promise another format."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if (suffix := format_suffix(Path(value))) in _OTHER_FORMATS:
            self.fail(
                f"Tables are written as .tsv, .csv or .json, not {suffix}. Spreadsheets open .csv.",
                param,
                ctx,
            )
        return super().convert(value, param, ctx)


def format_suffix(path: Path) -> str:
    """`.csv` for `a.csv` and `a.CSV.gz`."""
    is_packed = path.suffix.lower() in (".gz", ".bz2", ".xz")
    return Path(path.stem if is_packed else path).suffix.lower()


def refuse_overwriting(ctx: click.Context) -> None:
    """Refuse to write to a file that the command also reads, or writes for another option."""
    given = [(param, path) for param in ctx.command.params for path in _paths(param, ctx)]
    for param, path in given:
        if not isinstance(param.type, OutputFile) or (path.exists() and not path.is_file()):
            continue
        for other, other_path in given:
            if other is not param and _is_same(path, other_path):
                flag = other.opts[-1] if isinstance(other, click.Option) else other.human_readable_name
                raise InputError(
                    f"{param.opts[-1]} and {flag} name the same file, {path}, so writing would replace it."
                )


def _paths(param: click.Parameter, ctx: click.Context) -> Iterator[Path]:
    from mirlink.io.formats import split_part

    value = ctx.params.get(param.name or "")
    is_path = isinstance(param, click.Argument) or isinstance(param.type, click.Path)
    if value and (is_path or param.metavar == "FILE"):
        for own in value if param.multiple else [value]:
            path = Path(split_part(own)[0]).expanduser()
            yield path


def _is_same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
