"""`mirlink compare`."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

import mirlink
from mirlink.cli.data_options import data_options
from mirlink.cli.model_options import MODEL_HELP, build_model
from mirlink.cli.validation_options import Validation, print_figures, validation_options
from mirlink.errors import InputError

_log = logging.getLogger(__name__)


@click.command()
@data_options
@click.option(
    "--model",
    "models",
    multiple=True,
    help=f"{MODEL_HELP} Repeat it, or list names with commas. Parameters follow the name: 'l1 alpha=0.1'.",
)
@click.option(
    "--result", "results", multiple=True, type=click.Path(path_type=Path), help="A file from evaluate --save."
)
@validation_options
def command(
    load_data: Callable[[], "mirlink.Dataset"],
    models: Sequence[str],
    results: Sequence[Path],
    validation: Validation,
    intervals: bool,
    report: Path | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Test several models on the same folds, each against the first."""
    entries = [
        *(model for text in models for model in _build_models(text)),
        *map(mirlink.Result.load, results),
    ]
    if not entries:
        raise InputError("Name the models to compare, as in --model l1 --model nsemda.")
    data = load_data()
    comparison = validation.run(mirlink.compare, entries, data)
    first = next(iter(comparison.results.values()))
    _log.info(f"{first.description} The p-values are against {first.name}.")
    if report:
        mirlink.write_report(comparison, report, data=data)
    print_figures(comparison.summary(intervals=intervals or None), output, as_json)


def _build_models(text: str) -> list[Any]:
    models: list[tuple[str, list[str]]] = []
    for word in text.split():
        if "=" in word and models:
            models[-1][1].append(word.rstrip(","))
        else:
            models += [(name, []) for name in word.split(",") if name]
    return [build_model(*model) for model in models]
