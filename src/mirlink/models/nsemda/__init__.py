"""NSEMDA, one stage per module."""

from mirlink.models.nsemda.model import NSEMDA

__all__ = ["NSEMDA"]
