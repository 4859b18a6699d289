"""An evaluation report as lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from landsight.evaluation.classification import ClassificationResult
from landsight.evaluation.experiments import EvaluationReport
from landsight.evaluation.tables import Table, build_confusion_table, build_landmark_table, build_table


def format_text_report(report: EvaluationReport[Any]) -> list[str]:
    """The summary table and, for classification, the details of the most accurate method."""
    summary_table = build_table([result.build_summary_row() for result in report.results])
    lines = [f"{report.title}: {report.description}", "", *_format_table(summary_table)]
    if isinstance(report.results[0], ClassificationResult):
        best_result = max(report.results, key=lambda result: result.confusion.accuracy)
        lines += ["", f"By landmark, for {best_result.title} (--report has every method):", ""]
        lines += [*_format_table(build_landmark_table(best_result)), ""]
        lines += _format_table(build_confusion_table(best_result))
    return lines


def _format_table(table: Table) -> Iterator[str]:
    columns = table.columns.values()
    rows = [[column.heading for column in columns], *table.rows]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(
            cell.rjust(width) if column.format_spec else cell.ljust(width)
            for cell, width, column in zip(row, widths, columns, strict=True)
        ).rstrip()
