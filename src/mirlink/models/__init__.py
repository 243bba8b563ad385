"""The predictors, one to a module."""
