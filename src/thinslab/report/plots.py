"""Plots on matplotlib. Each draws on the Axes `ax`, or on a new figure, and returns the Axes."""

from thinslab.report.campaign_plots import backtest, proposals
from thinslab.report.check_plots import calibration, predicted
from thinslab.report.effect_plots import effects, inclusion, marginals, traces
from thinslab.report.plan_plots import power_curve
from thinslab.report.prior_plots import prior_density, prior_implies, prior_tails, prior_tradeoff

__all__ = [
    "backtest",
    "calibration",
    "effects",
    "inclusion",
    "marginals",
    "power_curve",
    "predicted",
    "prior_density",
    "prior_implies",
    "prior_tails",
    "prior_tradeoff",
    "proposals",
    "traces",
]
