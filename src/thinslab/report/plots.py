"""Plots on matplotlib. Each draws on the Axes `ax`, or on a new figure, and returns the Axes."""

from thinslab.report.check_plots import calibration, predicted
from thinslab.report.effect_plots import effects, inclusion, marginals, traces

__all__ = ["calibration", "effects", "inclusion", "marginals", "predicted", "traces"]
