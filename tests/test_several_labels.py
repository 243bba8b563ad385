"""One disease or miRNA under several labels, as in every release of HMDD."""

import logging

import numpy as np
import pandas as pd
import pytest

import mirlink
from mirlink.mirbase import MirBase, Precursor
from mirlink.ontology import Term

ONTOLOGY = mirlink.Ontology(
    [Term("Stomach Neoplasms", "D013274", ("Belly Growth",), ("C04.1",)), Term("Gout", tree_numbers=("C05",))]
)
PAIRS = {
    "hsa-mir-16": ["Gout"],
    "hsa-mir-16-1": ["Belly Growth", "Acne"],
    "hsa-mir-16-2": ["Belly Growth", "Acne", "Asthma"],
    "hsa-mir-21": ["Gastric Neoplasms", "Gout", "Stroke"],
    "hsa-mir-9": ["Gout", "Stroke", "Acne"],
    "hsa-mir-7": ["Gout"],
}
RECORDS = pd.DataFrame([(m, d) for m, own in PAIRS.items() for d in own], columns=["mirna", "disease"])
DATA = mirlink.Dataset.from_records(RECORDS, ontology=ONTOLOGY)


def listed(table):
    return list(zip(table["mirna"], table["disease"], strict=True))


@pytest.mark.parametrize("model", [mirlink.Popularity(), mirlink.StackedRanker()], ids=repr)
def test_a_candidate_is_listed_once_under_its_best_label(model):
    model.fit(DATA)
    assert listed(model.rank(disease="D013274", include_implied=True)) == [
        ("hsa-mir-9", "Belly Growth"),
        ("hsa-mir-16", "Belly Growth"),
        ("hsa-mir-7", "Belly Growth"),
    ]
    assert listed(model.rank(mirna="miR-16", include_implied=True)) == [
        ("hsa-mir-16-2", "Stroke"),
        ("hsa-mir-16-2", "Gastric Neoplasms"),
    ]


def test_a_candidate_is_confirmed_once():
    evidence = pd.DataFrame({"mirna": ["miR-9"], "disease": ["Stomach Neoplasms"]})
    counts = mirlink.case_study(mirlink.Popularity(), DATA, "D013274", evidence=evidence).counts
    assert counts[["top", "confirmed", "popularity", "chance"]].to_numpy().tolist() == [[3, 1, 1, 1]]


@pytest.mark.parametrize("name", ["miR-16", "hsa-miR-16", "MIR-16"])
def test_a_name_without_a_locus_reaches_every_locus(name):
    assert list(DATA.mirnas[DATA.locate("mirna", name)]) == ["hsa-mir-16", "hsa-mir-16-1", "hsa-mir-16-2"]


def test_a_label_means_itself_and_a_note_names_the_others(caplog):
    with caplog.at_level(logging.INFO, "mirlink"):
        study = mirlink.case_study(mirlink.Popularity(), DATA, "Gastric Neoplasms")
    assert set(study.candidates["disease"]) == {"Gastric Neoplasms"}
    assert "Gastric Neoplasms is also recorded as 'Belly Growth'" in caplog.text


@pytest.mark.parametrize(
    ("query", "partner", "hidden"),
    [
        *(
            ({"disease": name}, "mirna", {"hsa-mir-16-1", "hsa-mir-16-2", "hsa-mir-21"})
            for name in ("Gastric Neoplasms", "Belly Growth", "D013274")
        ),
        ({"mirna": "hsa-mir-16"}, "disease", {"Gout", "Belly Growth", "Acne", "Asthma"}),
    ],
)
def test_pairs_hidden_under_any_label_confirm(query, partner, hidden):
    candidates = mirlink.case_study(mirlink.Popularity(), DATA, **query, hide_known=True).candidates
    assert set(candidates.loc[candidates["evidence"] != "", partner]) == hidden


@pytest.mark.parametrize("split", [mirlink.NewDisease(), mirlink.NewDisease(n_folds=5)], ids=repr)
def test_a_new_disease_is_hidden_under_every_label(split):
    pairs = mirlink.evaluate(mirlink.Popularity(), DATA, split).pairs
    assert pairs["fold"].nunique() == 5
    assert pairs.loc[pairs["disease"].isin(["Belly Growth", "Gastric Neoplasms"]), "fold"].nunique() == 1


def test_a_new_mirna_is_hidden_under_its_former_name_too():
    mirbase = MirBase([Precursor("hsa-mir-451a", "MI0000001")], {"MI0000001": ["hsa-mir-451"]})
    labels = ["hsa-mir-451", "hsa-mir-451a", "hsa-mir-16-1", "hsa-mir-16-2"]
    data = mirlink.Dataset(pd.DataFrame(np.eye(4), index=labels), mirbase=mirbase)
    assert mirlink.evaluate(mirlink.Popularity(), data, mirlink.NewMirna()).pairs["fold"].tolist() == [
        1,
        1,
        2,
        3,
    ]
