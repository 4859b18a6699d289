"""Fitting and validating the decision model."""
