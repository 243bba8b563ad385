"""Tests models on pairs that they have not seen."""
