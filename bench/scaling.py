"""Every model's fit, and sampled leave-one-out, on HMDD v3.2 and on synthetic data of growing size.

Also draws docs/scaling.svg. This suite takes the longest.
"""

import pkgutil
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np

import mirlink
from bench.harness import THREADS, Figure, by_threads, data_folder, fit_seconds, seconds
from mirlink.models.registry import MODELS

# A tenth of HMDD v4's pairs and cells, its size, and ten times that.
SIZES = ((600, 760, 3_150), (1900, 2400, 31_500), (6000, 7600, 315_000))
MAIN_MODELS = ("l1", "nsemda", "stacked")
CORES = max(THREADS)


def build(name: str) -> mirlink.Model:
    return pkgutil.resolve_name(MODELS[name])(**({"solver": "compiled"} if name == "nsemda" else {}))


def sampled_folds(name: str, data: mirlink.Dataset, size: str, sample: int) -> Figure:
    """Models with a path for many folds are timed on it, after its set-up. For the others a fold is a fit."""
    model, strict = build(name), copy(data).for_protocol("strict")
    pairs = np.random.default_rng(0).permutation(np.argwhere(data.known))
    folds = [mirlink.Fold(pair[:1], pair[1:]) for pair in pairs[: sample + 2]]

    def score(some: list[mirlink.Fold]) -> None:
        for _ in model.score_folds(strict, some):
            pass

    first = by_threads(partial(score, folds[:2]), 1, [CORES])[CORES]
    each = by_threads(partial(score, folds[2:]), 1, [1])[1] / sample
    note = f"mean of {sample}, after {first:.1f} s of set-up; all: {each * len(pairs) / 3600:,.1f} core-hours"
    return Figure(f"{type(model).__name__}, {size}: one strict fold", {1: each}, note=note)


def run() -> Iterator[Figure]:
    folder = data_folder()
    real = mirlink.load(
        folder / "hmdd/hmdd_v3.2.xlsx", ontology=folder / "mesh/mtrees2021.bin", mirbase=folder / "mirbase"
    )
    for name in MODELS:
        taken = fit_seconds(build(name), real, 1, THREADS if name in MAIN_MODELS else [CORES])
        split = mirlink.LeaveOneOut(2)
        folds = seconds(partial(mirlink.evaluate, build(name), real, split, progress=False), 1)
        yield Figure(f"{type(build(name)).__name__}, HMDD v3.2: fit", taken, note=f"two folds: {folds:.1f} s")
    for name in ("l1", "nsemda"):
        yield sampled_folds(name, real, "HMDD v3.2", 30)

    curves = defaultdict(list)
    for shape in SIZES:
        data, size = mirlink.synthetic(*shape), f"{shape[0]:,} × {shape[1]:,}"
        for name in MODELS:
            taken = fit_seconds(
                build(name), data, 1, THREADS if name in MAIN_MODELS and shape == SIZES[1] else [CORES]
            )
            title = type(build(name)).__name__
            curves[title].append(taken[CORES])
            if shape != SIZES[0]:
                slope = np.log10(curves[title][-1] / curves[title][-2])
                yield Figure(f"{title}, {size}: fit", taken, note=f"slope {slope:.1f}")
        if shape != SIZES[0]:
            for name, sample in (("l1", 40), ("nsemda", 10)):
                yield sampled_folds(name, data, size, sample if shape == SIZES[1] else sample // 10)
        if shape == SIZES[1]:
            bare, size = mirlink.Dataset(data.known), f"{size}, no ontology"
            yield Figure(f"L1Graph, {size}: fit", fit_seconds(build("l1"), bare, 1))
            yield sampled_folds("l1", bare, size, 40)
    draw(curves, Path(__file__).parents[1] / "docs/scaling.svg")


def draw(curves: dict[str, list[float]], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure as Chart

    pairs = np.array([shape[2] for shape in SIZES])
    chart = Chart(figsize=(7, 4.2), layout="constrained")
    axes = chart.subplots()
    for position, (title, times) in enumerate(curves.items()):
        style = {"linewidth": 2.5} if position < len(MAIN_MODELS) else {"linewidth": 1, "alpha": 0.7}
        axes.loglog(pairs, times, marker="os"[position // 10], markersize=4, label=title, **style)
    axes.loglog(pairs, 0.01 * pairs / pairs[0], ":", color="grey", label="slope 1")
    axes.set_xticks(pairs, [f"{n:,} × {m:,}\n{count:,} pairs" for n, m, count in SIZES])
    axes.set_ylabel("Seconds to fit and score all pairs")
    chart.legend(loc="outside right center", frameon=False)
    with rc_context({"svg.fonttype": "none"}):
        chart.savefig(path, metadata={"Date": None})
