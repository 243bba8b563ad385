"""The field's benchmark data sets, from the folder that MIRLINK_TEST_DATA names."""

from pathlib import Path

import numpy as np
import pandas as pd

import mirlink


def hmdd_495(folder: Path, **annotations: object) -> mirlink.Dataset:
    """NSEMDA's 495 × 383 set, with the mean of its two semantic matrices and its functional similarity."""
    folder = folder / "hmdd2-495x383"

    def names(file: str) -> list[str]:
        return list(pd.read_excel(folder / file, header=None, engine="openpyxl")[1])

    def masked(values: str, mask: str) -> np.ndarray:
        return np.where(np.loadtxt(folder / mask) == 1, np.loadtxt(folder / values), np.nan)

    known = np.zeros((495, 383))
    known[tuple(np.loadtxt(folder / "knowndiseasemirnainteraction.txt", dtype=int).T - 1)] = 1
    first = masked(
        "disease semantic similarity matrix 1.txt", "disease semantic similarity weighting matrix1.txt"
    )
    second = masked(
        "disease semantic similarity matrix 2.txt", "disease semantic similarity weighting matrix 2.txt"
    )
    return mirlink.Dataset(
        pd.DataFrame(known, index=names("miRNA name.xlsx"), columns=names("disease name.xlsx")),
        disease_similarity=(first + second) / 2,
        functional_similarity=masked(
            "functional similarity matrix.txt", "Functional similarity weighting matrix.txt"
        ),
        **annotations,
    )


def hmdd_550(folder: Path, **annotations: object) -> mirlink.Dataset:
    """The l1 paper's 550 × 328 set, with its disease similarity."""
    folder = folder / "hmdd2-550x328"
    return mirlink.Dataset(
        pd.read_csv(folder / "miRNA_disease_association.txt", sep="\t"),
        disease_similarity=pd.read_csv(folder / "disease_similarity_score.txt", sep="\t"),
        **annotations,
    )


def hmdd_853(folder: Path, **annotations: object) -> mirlink.Dataset:
    """The processed HMDD v3.2 set of 853 × 591, with its disease similarity."""
    folder = folder / "hmdd3.2-853x591"
    mirnas, diseases = (
        list(pd.read_csv(folder / file).iloc[:, 0]) for file in ("miR_name.csv", "dis_name.csv")
    )
    return mirlink.Dataset(
        pd.DataFrame(np.loadtxt(folder / "m_d.csv", delimiter=","), index=mirnas, columns=diseases),
        disease_similarity=np.loadtxt(folder / "d_d_s.csv", delimiter=","),
        **annotations,
    )


def published_top_50(folder: Path, paper: str, table: int) -> set[str]:
    """The miRNAs in one table of "l1-graph" or "nsemda"."""
    rows = pd.read_csv(folder / "published/top50.tsv", sep="\t")
    return set(rows.loc[(rows["paper"] == paper) & (rows["table"] == table), "mirna"])
