"""The methods that new miRNA-disease predictors are compared with. docs/baselines.md gives their figures."""

from mirlink.baselines.completion import IMCMDA, MCMDA
from mirlink.baselines.neighbours import HDMP, WBSMDA
from mirlink.baselines.networks import HGIMDA, PBMDA, RWRMDA
from mirlink.baselines.rlsmda import RLSMDA

__all__ = ["HDMP", "HGIMDA", "IMCMDA", "MCMDA", "PBMDA", "RLSMDA", "RWRMDA", "WBSMDA"]
