"""The l1-norm graph method."""

from mirlink.models.l1.model import L1Graph

__all__ = ["L1Graph"]
