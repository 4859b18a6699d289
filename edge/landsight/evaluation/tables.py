"""The tables that the text and HTML reports share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from landsight.evaluation.classification import ClassificationResult
from landsight.text import escape_control_characters

MAX_MATRIX_LANDMARK_COUNT = 20
"""With more landmarks, a list of the most frequent misclassifications replaces the confusion matrix."""
_MAX_LISTED_MISCLASSIFICATIONS = 20


class Column(NamedTuple):
    heading: str
    format_spec: str = ""
    """Empty for a text column."""
    definition: str = ""


class Table(NamedTuple):
    columns: dict[str, Column]
    rows: list[list[str]]


# By row key, in display order. Landmark names are last, so that wide characters cannot misalign another column.
_COLUMNS = {
    "method": Column("method"),
    "size": Column("px", "d"),
    "distance": Column("distance", "", "own is the feature's customary one; bits are Spectral Hashing"),
    "k": Column("k", "d", "chosen on the training photos alone"),
    "accuracy": Column("accuracy", ".3f", "the best candidate is right; equal to micro recall"),
    "macro_precision": Column("macro P", ".3f"),
    "macro_recall": Column("macro R", ".3f"),
    "macro_f1": Column("macro F1", ".3f"),
    "named": Column("named", ".3f", "a profile was sure enough to answer, and was right"),
    "wrong": Column("wrong", ".3f", "it was sure, and wrong"),
    "map": Column("mAP", ".3f", "mean average precision"),
    "map_distracted": Column("distracted", ".3f", "mAP among the distractors"),
    "describe_ms": Column("describe ms", ",.1f", "processor time to describe one decoded photo"),
    "answer_ms": Column("answer ms", ",.1f", "processor time to describe it and compare it with all taught photos"),
    "query_ms": Column("query ms", ",.2f", "processor time to compare one query with every image"),
    "bytes": Column("bytes", ",.0f", "kept per photo; where a profile is taught, its whole index file over its photos"),
    "photos": Column("photos", ",d"),
    "precision": Column("precision", ".3f"),
    "recall": Column("recall", ".3f"),
    "f1": Column("F1", ".3f"),
    "landmark": Column("landmark"),
    "taken_for": Column("taken for"),
}


def build_table(rows: Sequence[dict[str, Any]]) -> Table:
    """A table of those `_COLUMNS` that have a value in any of `rows`."""
    columns = {key: column for key, column in _COLUMNS.items() if any(row.get(key) is not None for row in rows)}
    return Table(columns, [[_format_cell(row.get(key), column) for key, column in columns.items()] for row in rows])


def build_landmark_table(result: ClassificationResult) -> Table:
    averages = {"(macro average)": result.confusion.macro_average, "(micro average)": result.confusion.micro_average}
    average_rows: list[dict[str, Any]] = [{"landmark": name, **scores.to_json()} for name, scores in averages.items()]
    return build_table([*result.build_landmark_rows(), *average_rows])


def build_confusion_table(result: ClassificationResult) -> Table:
    """Rows are the true landmarks and columns the predicted ones, with the same numbering."""
    names, counts = result.landmark_names, result.confusion.prediction_counts
    if len(names) > MAX_MATRIX_LANDMARK_COUNT:
        return _build_misclassification_table(result)
    columns = {str(number): Column(str(number), "d") for number in range(1, len(names) + 1)}
    columns["landmark"] = Column("truth ↓  answer →")
    rows = [
        [*(str(count or "·") for count in row_counts), f"{number}. {escape_control_characters(name)}"]
        for number, (name, row_counts) in enumerate(zip(names, counts.tolist(), strict=True), 1)
    ]
    return Table(columns, rows)


def _build_misclassification_table(result: ClassificationResult) -> Table:
    names, counts = result.landmark_names, result.confusion.prediction_counts
    rows: list[dict[str, Any]] = [
        {"photos": int(counts[label, prediction]), "landmark": names[label], "taken_for": names[prediction]}
        for label, prediction in zip(*counts.nonzero(), strict=True)
        if label != prediction
    ]
    return build_table(sorted(rows, key=lambda row: row["photos"], reverse=True)[:_MAX_LISTED_MISCLASSIFICATIONS])


def _format_cell(value: Any, column: Column) -> str:
    return "" if value is None else escape_control_characters(format(value, column.format_spec))
