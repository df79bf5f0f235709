"""Self-contained reports: prose, tables and charts in `report.html`, numbers in `figures.json`."""

from scoring.reports.charts import COLOURS, GREY, Chart
from scoring.reports.page import Part, Report, ReportTable, Section, write_report

__all__ = ["COLOURS", "GREY", "Chart", "Part", "Report", "ReportTable", "Section", "write_report"]
