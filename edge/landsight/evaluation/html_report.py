"""An evaluation report as one self-contained HTML file, without scripts, network requests or photos."""

from __future__ import annotations

import base64
import html
from collections.abc import Iterable, Sequence
from functools import partial
from importlib.resources import files
from itertools import repeat
from pathlib import Path
from string import Template
from typing import Any

from landsight.evaluation import plots
from landsight.evaluation.classification import ClassificationResult
from landsight.evaluation.experiments import EvaluationReport
from landsight.evaluation.tables import (
    MAX_MATRIX_LANDMARK_COUNT,
    Column,
    Table,
    build_confusion_table,
    build_landmark_table,
    build_table,
)
from landsight.text import escape_control_characters

_HIGHLIGHTED_KEYS = ("accuracy", "map", "map_distracted")


def write_html_report(path: Path, report: EvaluationReport[Any]) -> None:
    results = report.results
    rows = [result.build_summary_row() for result in results]
    summary_table = build_table(rows)
    tints = [[(row[key] or 0) ** 2 if key in _HIGHLIGHTED_KEYS else 0 for key in summary_table.columns] for row in rows]
    sections = [_render_table(summary_table, tints), _render_definitions(summary_table)]
    if isinstance(results[0], ClassificationResult):
        ranked_results = sorted(results, key=lambda result: -result.confusion.accuracy)
        sections += [_render_plots(plots.draw_classification_plots(results)), "<h2>By landmark</h2>"]
        sections += [_render_details(result, is_open=result is ranked_results[0]) for result in ranked_results]
    else:
        sections.append(_render_plots(plots.draw_retrieval_plots(results)))
    if report.notes:
        sections += ["<h2>Left out</h2><ul>", *(f"<li>{_escape_text(note)}</li>" for note in report.notes), "</ul>"]
    template = Template(files("landsight.evaluation").joinpath("report.html").read_text("utf-8"))
    page = template.substitute(
        title=_escape_text(report.title), description=_escape_text(report.description), body="\n".join(sections)
    )
    path.write_text(page, "utf-8")


def _escape_text(text: str) -> str:
    return html.escape(escape_control_characters(text))


def _render_table(table: Table, tints: Sequence[Sequence[float]] = ()) -> str:
    """`tints` has one value per cell: 0 for no background color, up to 1 for green, and down to −1 for red."""
    columns = table.columns.values()
    head = "".join(_render_cell("th", column, column.heading) for column in columns)
    body = "".join(
        f"<tr>{''.join(map(partial(_render_cell, 'td'), columns, row, row_tints))}</tr>"
        for row, row_tints in zip(table.rows, tints or repeat(repeat(0)), strict=False)
    )
    return f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _render_cell(tag: str, column: Column, text: str, tint: float = 0) -> str:
    color = "11 160 110" if tint > 0 else "225 60 50"
    style = f' style="background:rgb({color}/{0.08 + 0.55 * abs(tint):.2f})"' if tint else ""
    return f'<{tag} class="{"number" if column.format_spec else "text"}"{style}>{_escape_text(text)}</{tag}>'


def _render_definitions(table: Table) -> str:
    definitions = " ".join(
        f"<b>{_escape_text(column.heading)}</b>: {_escape_text(column.definition)}."
        for column in table.columns.values()
        if column.definition
    )
    return f'<p class="aside">{definitions}</p>'


def _render_plots(report_plots: Iterable[plots.Plot]) -> str:
    figures = (
        f'<figure><h3>{_escape_text(plot.title)}</h3><img alt="{_escape_text(plot.title)}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(plot.svg).decode()}">'
        f'<figcaption class="aside">{_escape_text(plot.caption)}</figcaption></figure>'
        for plot in report_plots
    )
    return f'<h2>Plots</h2><div class="plots">{"".join(figures)}</div>'


def _render_details(result: ClassificationResult, *, is_open: bool) -> str:
    tints = []
    if len(result.landmark_names) <= MAX_MATRIX_LANDMARK_COUNT:
        for label, counts in enumerate(result.confusion.counts):
            signed_counts = [count if prediction == label else -count for prediction, count in enumerate(counts[:-1])]
            tints.append([*(count / counts.sum() for count in signed_counts), 0])  # The last column is the name.
    tables = _render_table(build_landmark_table(result)) + _render_table(build_confusion_table(result), tints)
    return (
        f"<details{' open' * is_open}><summary>{_escape_text(result.title)}: {result.confusion.accuracy:.3f}</summary>"
        f'<div class="pair">{tables}</div></details>'
    )
