"""Exact, fast Bayesian sparse regression for far fewer observations than predictors."""
