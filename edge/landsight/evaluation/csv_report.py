"""An evaluation report as a CSV file for a spreadsheet."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any

from landsight.evaluation.classification import ClassificationResult
from landsight.evaluation.experiments import EvaluationReport
from landsight.text import escape_control_characters

_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


def write_csv_report(path: Path, report: EvaluationReport[Any]) -> None:
    """One row per result, followed for classification by one row per result and landmark."""
    rows = [result.build_summary_row() for result in report.results]
    for result in report.results:
        if isinstance(result, ClassificationResult):
            rows += [{"method": result.name, "size": result.long_side} | row for row in result.build_landmark_rows()]
    # Excel needs the byte order mark to detect UTF-8.
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        field_names = dict.fromkeys(key for row in rows for key in row)
        writer = csv.DictWriter(file, field_names, quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows({key: _format_value(value) for key, value in row.items()} for row in rows)


def _format_value(value: Any) -> Any:
    if isinstance(value, str):
        return _escape_formulas(escape_control_characters(value))
    return round(value, 4) if isinstance(value, float) else value


def _escape_formulas(text: str) -> str:
    """Prefix a formula with an apostrophe, also after a semicolon, at which some spreadsheets split cells."""
    return ";".join(
        f"'{segment}" if segment.lstrip('" ').startswith(_FORMULA_PREFIXES) else segment for segment in text.split(";")
    )
