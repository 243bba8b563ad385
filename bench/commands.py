"""The commands as whole processes, start-up included."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import THREADS, Figure, data_folder, seconds


def run() -> Iterator[Figure]:
    folder = data_folder()
    v2 = [folder / "hmdd/hmdd_v2.txt.gz", "--ontology", folder / "mesh/mtrees2018.bin"]
    v3 = [folder / "hmdd/hmdd_v3.2.xlsx", "--ontology", folder / "mesh/mtrees2021.bin"]
    lung = ["--disease", "Lung Neoplasms"]
    with tempfile.TemporaryDirectory() as scratch:
        for job, arguments, repeats in (
            ("--help", ["--help"], 5),
            ("demo", ["demo"], 1),
            ("predict --model l1, HMDD v2", ["predict", *v2, *lung, "--model", "l1"], 3),
            ("predict --model nsemda, HMDD v2", ["predict", *v2, *lung, "--model", "nsemda"], 1),
            ("predict, HMDD v2", ["predict", *v2, *lung], 1),
            (
                "predict --explain --report, HMDD v3.2",
                ["predict", *v3, "--explain", "--report", Path(scratch, "a.html")],
                1,
            ),
            ("similarity, HMDD v3.2", ["similarity", *v3, "--kind", "functional"], 1),
            (
                "evaluate --model l1 --split loo, HMDD v2",
                ["evaluate", *v2, "--model", "l1", "--split", "loo"],
                1,
            ),
        ):
            yield process(f"`mirlink {job}`", ["-m", "mirlink", *arguments], repeats)
    yield process("`import mirlink`", ["-c", "import mirlink"], 5)


def process(job: str, arguments: list[object], repeats: int) -> Figure:
    command = partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return Figure(job, {max(THREADS): seconds(command, repeats)})
