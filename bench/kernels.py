"""The similarity kernels against SciPy, NumPy, scikit-learn and goatools."""

import io
import itertools
from collections.abc import Iterator
from contextlib import redirect_stdout

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

import mirlink
from bench.harness import Figure, at_best, by_threads, data_folder, seconds
from mirlink import similarity
from reference import similarity as plain


def run() -> Iterator[Figure]:
    mesh = mirlink.read_ontology(data_folder() / "mesh/mtrees2021.bin", categories=("C",))
    names = [term.name for term in mesh.terms]
    yield Figure(
        f"Semantic similarity, {len(names):,} MeSH diseases",
        by_threads(lambda: similarity.semantic(mesh, names), 9),
        "SciPy sparse product",
        at_best(lambda: plain.semantic(mesh, names, "decay"), 3),
    )
    yield against_goatools()

    data = mirlink.synthetic(1900, 2400, 31_500)
    known, between = data.known.astype(float), data.semantic().to_numpy()
    yield Figure(
        "Functional similarity, 1,900 × 2,400",
        by_threads(lambda: similarity.functional(known, between), 15),
        "vectorised NumPy and SciPy",
        at_best(lambda: plain.functional(known, between)),
    )
    gamma, rows = len(known) / known.sum(), sparse.csr_array(known)
    for form, profiles in (("dense", known), ("sparse", rows)):
        yield Figure(
            f"Gaussian kernel, 1,900 × 2,400, {form} input",
            by_threads(lambda profiles=profiles: similarity.gaussian(profiles), 15),
            "scikit-learn's rbf_kernel",
            at_best(lambda profiles=profiles: rbf_kernel(profiles, gamma=gamma)),
        )


def against_goatools() -> Figure:
    from goatools.obo_parser import GODag
    from goatools.semsim.termwise.wang import SsWang

    file = data_folder() / "other/HumanDO.obo"
    ontology = mirlink.read_ontology(file)
    ids = [ontology.terms[i].id for i in np.random.default_rng(0).choice(len(ontology), 500, replace=False)]
    with redirect_stdout(io.StringIO()):
        graph = GODag(str(file), prt=None)
    theirs = np.eye(len(ids))

    def wang() -> None:
        measure = SsWang(ids, graph, rel2scf={"is_a": 0.5})
        for i, j in itertools.combinations(range(len(ids)), 2):
            theirs[i, j] = theirs[j, i] = measure.get_sim(ids[i], ids[j])

    ours, taken = by_threads(lambda: similarity.semantic(ontology, ids), 15), seconds(wang, 3)
    difference = np.abs(similarity.semantic(ontology, ids).to_numpy() - theirs).max()
    note = f"largest difference {difference:.0e}"
    return Figure("Semantic similarity, 500 Disease Ontology terms", ours, "goatools, Wang", taken, note)
