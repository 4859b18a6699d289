"""The `timer` argument of `Index.recognize`."""

import itertools

from support.indexes import build_numbered_index, draw_jpeg


def test_timer_accumulates_duration_of_each_stage_that_ran(tmp_path, monkeypatch):
    index = build_numbered_index(tmp_path / "index", tower=[0], bridge=[1])
    index.recognize(draw_jpeg(0))
    monkeypatch.setattr("time.perf_counter", itertools.count().__next__)  # Each stage takes one tick.
    timer = {"decode": 10}
    for _ in range(2):
        assert index.recognize(draw_jpeg(0), timer=timer).label == "tower"
    assert timer == {"decode": 12, "features": 2, "keypoints": 2}
