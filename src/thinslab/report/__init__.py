"""Plots, and the page that presents a fit."""
