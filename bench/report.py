"""Listing the top of every disease, and writing its page, at the size of HMDD v4."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import mirlink
from bench import harness


def run() -> Iterator[harness.Figure]:
    data = mirlink.synthetic(1900, 2400, 31500)
    model = mirlink.Popularity().fit(data)
    seconds = harness.by_threads(lambda: mirlink.case_study(model, data), repeats=1, threads=[1])
    yield harness.Figure("Top 50 of all 2,400 diseases, after the fit", seconds)

    study = mirlink.case_study(model, data)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page.html"
        # `replace` gives a study whose reasons are yet to be found.
        seconds = harness.by_threads(
            lambda: mirlink.write_report(replace(study), page), repeats=1, threads=[1]
        )
        note = f"{len(study.candidates):,} candidates with reasons, {page.stat().st_size / 1e6:.0f} MB"
    yield harness.Figure("HTML report of those lists", seconds, note=note)
