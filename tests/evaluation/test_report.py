import base64
import csv
import re
from xml.etree import ElementTree

import pytest

from landsight.evaluation.tables import MAX_MATRIX_LANDMARK_COUNT
from support.commands import run_command
from support.synthetic_images import write_crop


def evaluate_fcth(directory, *options):
    return run_command("evaluate", directory, "--feature", "fcth", "--size", 120, *options)


def generate_html_report(directory, *options):
    report_path = directory.with_name("report.html")
    evaluate_fcth(directory, *options, "--report", report_path)
    return report_path.read_text("utf-8")


def parse_plot_titles(page):
    """Also asserts that every plot is valid SVG, and that `page` references no other resource."""
    plots = re.findall(r'<img alt="(.*?)" src="data:image/svg\+xml;base64,(.*?)">', page)
    assert all(ElementTree.fromstring(base64.b64decode(svg)).tag.endswith("svg") for _, svg in plots)
    assert len(re.findall("src=|href=|url\\(", page)) == len(plots)
    return [title for title, _ in plots]


def test_text_report_has_summary_landmark_and_confusion_tables(dataset_directory):
    stdout = evaluate_fcth(dataset_directory).stdout
    assert "3 landmarks, 12 training photos and 3 test photos" in stdout
    assert "macro F1" in stdout
    assert "1      1.000   1.000  1.000  gate" in stdout
    assert "·  1  ·  2. gate" in stdout


@pytest.mark.parametrize(
    ("name", "expected_cell"),
    [("=1+1", "'=1+1"), ("@A1", "'@A1"), (" -2", "' -2"), ("a;+1", "a;'+1"), ('Tōdai-ji, "Nara"',) * 2],
)
def test_csv_report_escapes_formulas_in_landmark_names(dataset_directory, tmp_path, name, expected_cell):
    (dataset_directory / "gate").rename(dataset_directory / name)
    evaluate_fcth(dataset_directory, "--csv", tmp_path / "report.csv")
    summary_row, *landmark_rows = csv.DictReader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines())
    assert (summary_row["method"], summary_row["accuracy"]) == ("fcth", "1.0")
    assert {row["landmark"] for row in landmark_rows} == {"bridge", "tower", expected_cell}


def test_html_classification_report_embeds_plots_and_escapes_names(dataset_directory):
    (dataset_directory / "gate").rename(dataset_directory / "<script>$body")
    page = generate_html_report(dataset_directory)
    assert parse_plot_titles(page) == ["Accuracy", "Accuracy against time", "Accuracy against k: global features"]
    assert "&lt;script&gt;$body" in page
    assert "<script" not in page


def test_html_retrieval_report_embeds_plots(dataset_directory, tmp_path):
    page = generate_html_report(
        dataset_directory, "--distractors", write_crop(tmp_path / "distractors/0.png", 9).parent
    )
    assert parse_plot_titles(page)[1:] == [
        f"{prefix} fcth at 120 px" for prefix in ("Distances for", "Spectral Hashing of", "Code length for")
    ]
    assert "among the distractors" in page


def test_html_report_lists_misclassifications_above_the_matrix_size_limit(tmp_path):
    for label in range(MAX_MATRIX_LANDMARK_COUNT + 1):
        for index in range(2):
            write_crop(tmp_path / f"photos/{label}/{index}.png", 2 * label + index)
    assert "taken for" in generate_html_report(tmp_path / "photos")
