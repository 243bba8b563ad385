"""Regularised least squares in miRNA space and in disease space."""

import numpy as np

from mirlink._parameters import check_number
from mirlink._types import Floats
from mirlink.baselines._shared import network, require_room, without_noise
from mirlink.dataset import Dataset
from mirlink.errors import InputError
from mirlink.models.base import Model


class RLSMDA(Model):
    """w·FS(FS + ηI)⁻¹A + (1 − w)·A(SS + ηI)⁻¹SS, on functional and semantic similarity.

    Parameters
    ----------
    mirna_weight
        w, the share of the miRNA space.
    regularization
        η.
    semantic
        The disease similarity to compute from an ontology.
    """

    def __init__(
        self, mirna_weight: float = 0.9, regularization: float = 1.0, semantic: str = "mean"
    ) -> None:
        self.mirna_weight = mirna_weight
        self.regularization = regularization
        self.semantic = semantic

    def _score(self, data: Dataset) -> Floats:
        check_number("mirna_weight", self.mirna_weight, 0, 1)
        check_number("regularization", self.regularization, 1e-6)
        require_room(self, data, by_mirna=5, by_disease=5, by_pair=6)
        known = data.known.astype(float)
        by_mirna = self._smooth(network(data.functional(self.semantic)), known)
        by_disease = self._smooth(network(data.semantic(self.semantic)), known.T).T
        return without_noise(self.mirna_weight * by_mirna + (1 - self.mirna_weight) * by_disease)

    def _smooth(self, kernel: Floats, labels: Floats) -> Floats:
        kernel[np.diag_indices_from(kernel)] += self.regularization
        try:
            return labels - self.regularization * np.linalg.solve(kernel, labels)
        except np.linalg.LinAlgError:
            raise InputError("RLSMDA has no solution for this similarity: raise regularization.") from None
