"""Where and how a command's table is written."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd


class OutputFile(click.Path):
    """A file to write, checked before the work starts."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, readable=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not Path(value).parent.is_dir():
            self.fail(f"There is no folder {Path(value).parent}.", param, ctx)
        return super().convert(value, param, ctx)


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `output` and `as_json`."""
    command = click.option("--json", "as_json", is_flag=True, help="Write JSON instead of TSV.")(command)
    return click.option("-o", "--output", type=OutputFile(), help="Write to this file (.csv: commas).")(
        command
    )


def print_table(table: "pd.DataFrame", output: Path | None, as_json: bool, *, index: bool = False) -> None:
    """Write `table` to `output`, or to standard output."""
    from mirlink.io.output import replacing, write_table

    suffixes = [suffix.lower() for suffix in output.suffixes] if output else []
    if as_json or suffixes[-1:] == [".json"]:
        text = table.to_json(orient="split" if index else "records", double_precision=15) + "\n"
        if output is None:
            sys.stdout.write(text)
        else:
            with replacing(output) as partial:
                partial.write_text(text, encoding="utf-8")
    else:
        write_table(table, output or sys.stdout, index=index, sep="," if ".csv" in suffixes else "\t")
    sys.stdout.flush()
