"""The stacked ranker: evidence about each pair, weighed by learners that train on hidden pairs."""

from mirlink.models.stacked.ranker import StackedRanker
from mirlink.models.stacked.reasons import in_words, supporting_pairs

__all__ = ["StackedRanker", "in_words", "supporting_pairs"]
