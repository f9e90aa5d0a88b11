"""The HTML page and the notebook display. They read results and compute nothing."""

from featsift.report.notebook import notebook_html
from featsift.report.page import render_report, write_report

__all__ = ["notebook_html", "render_report", "write_report"]
