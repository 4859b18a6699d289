"""The plots of the HTML report, as SVG."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator

from landsight.evaluation.classification import ClassificationResult
from landsight.evaluation.feature_method import format_method_title
from landsight.evaluation.metrics import RECALL_LEVELS
from landsight.evaluation.retrieval import RetrievalResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH_INCHES, _HEIGHT_INCHES = 6.4, 4.6
_COLORS_BY_METHOD_TYPE = {"profile": "#0b7a5b", "local": "#2563b0", "global": "#c77700"}


class Plot(NamedTuple):
    title: str
    caption: str
    svg: bytes


def draw_classification_plots(results: Sequence[ClassificationResult]) -> Iterator[Plot]:
    yield _plot_accuracy_bars(results)
    yield _plot_accuracy_by_time(results)
    for method_type in ("global", "local"):
        if selected_results := [result for result in results if result.method_type == method_type]:
            yield _plot_accuracy_by_k(f"Accuracy against k: {method_type} features", selected_results)


def draw_retrieval_plots(results: Sequence[RetrievalResult]) -> Iterator[Plot]:
    results_by_method: dict[str, list[RetrievalResult]] = {}
    for result in results:
        results_by_method.setdefault(format_method_title(result.name, result.long_side), []).append(result)
    best_results_by_label = {}
    for method_title, method_results in results_by_method.items():
        best_result = max(method_results, key=lambda result: result.scores.mean_average_precision)
        best_results_by_label[f"{method_title}, {best_result.distance_name}"] = best_result
    yield _plot_precision_by_recall("Each feature under its best distance", best_results_by_label)
    for method_title, method_results in results_by_method.items():
        unhashed_results = {result.distance_name: result for result in method_results if not result.bit_count}
        if len(unhashed_results) > 1:
            yield _plot_precision_by_recall(f"Distances for {method_title}", unhashed_results)
        if hashed_results := {result.distance_name: result for result in method_results if result.bit_count}:
            yield _plot_precision_by_recall(f"Spectral Hashing of {method_title}", hashed_results)
            yield _plot_map_by_bit_count(f"Code length for {method_title}", list(hashed_results.values()))


def _plot_accuracy_bars(results: Sequence[ClassificationResult]) -> Plot:
    ranked_results = sorted(results, key=lambda result: result.confusion.accuracy)
    axes = _create_axes("accuracy", "", height_inches=max(_HEIGHT_INCHES, 0.21 * len(ranked_results)))
    for row, result in enumerate(ranked_results):
        axes.barh(row, result.confusion.accuracy, color=_COLORS_BY_METHOD_TYPE[result.method_type])
        axes.plot(result.confusion.accuracy_interval, [row, row], color="#222", linewidth=1)
    axes.set_yticks(range(len(ranked_results)), [result.title for result in ranked_results])
    axes.set_xlim(0, 1)
    axes.grid(False, axis="y")
    caption = (
        "Profiles are green, local features blue and global ones orange. "
        "Black lines are 95% intervals: where they overlap much, the order may be chance."
    )
    return _render_plot(axes, "Accuracy", caption)


def _plot_accuracy_by_time(results: Sequence[ClassificationResult]) -> Plot:
    axes = _create_axes("processor time per answer, ms", "accuracy")
    for result, marker in zip(results, cycle("osD^vP*X")):
        point = result.answer_ms, result.confusion.accuracy
        axes.scatter(*point, color=_COLORS_BY_METHOD_TYPE[result.method_type], marker=marker, label=result.title)
    axes.set(xscale="log", ylim=(0, 1.03))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    return _render_plot(axes, "Accuracy against time", "Up and to the left is better.")


def _plot_accuracy_by_k(title: str, results: Sequence[ClassificationResult]) -> Plot:
    axes = _create_axes("k", "accuracy")
    for result in results:
        k_values = np.arange(1, len(result.accuracy_by_k) + 1)
        is_selected_k = (k_values == result.k).tolist()
        axes.plot(k_values, result.accuracy_by_k, marker="o", markevery=is_selected_k, label=result.title)
    axes.set_ylim(0, 1.03)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _render_plot(axes, title, "On the test photos. Dots mark the k that was chosen without them.")


def _plot_precision_by_recall(title: str, results_by_label: dict[str, RetrievalResult]) -> Plot:
    axes = _create_axes("recall", "precision")
    caption = "Interpolated precision, averaged over the queries."
    for label, result in results_by_label.items():
        (line,) = axes.plot(RECALL_LEVELS, result.scores.interpolated_precisions, label=label)
        if scores := result.distractor_scores:
            axes.plot(RECALL_LEVELS, scores.interpolated_precisions, "--", color=line.get_color(), linewidth=1)
    if any(result.distractor_scores for result in results_by_label.values()):
        caption += " Dashed lines are among the distractors."
    axes.set(xlim=(0, 1), ylim=(0, 1.03))
    return _render_plot(axes, title, caption)


def _plot_map_by_bit_count(title: str, results: Sequence[RetrievalResult]) -> Plot:
    axes = _create_axes("bits", "mAP")
    bit_counts = [result.bit_count or 0 for result in results]
    axes.plot(bit_counts, [result.scores.mean_average_precision for result in results], "o-", label="alone")
    if distractor_scores := [result.distractor_scores for result in results if result.distractor_scores]:
        map_values = [scores.mean_average_precision for scores in distractor_scores]
        axes.plot(bit_counts, map_values, "o--", label="among the distractors")
    axes.set(xticks=bit_counts, ylim=(0, 1.03))
    return _render_plot(axes, title, "Spectral Hashing, searched by Hamming distance.")


def _create_axes(x_label: str, y_label: str, height_inches: float = _HEIGHT_INCHES) -> Axes:
    figure = Figure(figsize=(_WIDTH_INCHES, height_inches), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e4e7eb")
    axes.set_axisbelow(True)
    return axes


def _render_plot(axes: Axes, title: str, caption: str) -> Plot:
    figure = axes.figure.figure
    if axes.get_legend_handles_labels()[1]:
        figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=8.5, columnspacing=1)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return Plot(title, caption, svg.getvalue())
