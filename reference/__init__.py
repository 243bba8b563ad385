"""Slow, readable NumPy twins of the kernels: the tests' oracles and the benchmarks' baselines."""
