"""Plots, and the page that a committee reads."""

from pairrank.report.page import render_report, write_report
from pairrank.report.plots import plot

__all__ = ["plot", "render_report", "write_report"]
