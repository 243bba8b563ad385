"""Compiled loops. Arrays in, arrays out; callers validate."""
