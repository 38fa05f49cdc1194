"""The charts of leads, and the bars of the standings."""

import math
import re
from datetime import UTC, datetime, timedelta
from functools import partial

from matplotlib.figure import Figure

from agent_sdk import Standing
from server.web.charts.drawing import Appearance, draw_leads, draw_versions, render
from server.web.results.board import _rows

WIDE = Appearance(dark=False, narrow=False)


def hourly(leads, version=lambda hour: 1):
    start = datetime(2027, 1, 1, tzinfo=UTC)
    return [(start + timedelta(hours=hour), lead, version(hour)) for hour, lead in enumerate(leads)]


def test_names_stay_text_for_the_browsers_fonts():
    chart = render(partial(draw_leads, [("竞价者 🚀", hourly([1, 2]))], "UTC", WIDE), WIDE, None).decode()
    assert re.search("<text[^>]*>1. 竞价者 🚀</text>", chart)


def test_one_point_has_an_axis_of_an_hour():
    draw_versions(hourly([math.nan, 5.0, math.nan]), "UTC", figure := Figure())
    start, end = figure.axes[0].get_xlim()
    assert round((end - start) * 24 * 60) == 60


def test_a_term_of_versions_gets_labels_that_can_be_read():
    draw_versions(hourly([0.0] * 800, lambda hour: 1 + hour // 8), "UTC", figure := Figure(figsize=(9.5, 3)))
    figure.draw_without_rendering()
    labels = figure.axes[0].texts
    boxes = [label.get_window_extent() for label in labels]
    assert labels[0].get_text() == "v100" and len(labels) > 8
    assert not any(box.count_overlaps(boxes) > 1 for box in boxes)


def test_an_outliers_interval_is_a_bar_and_the_rest_keep_their_width():
    leads = [(20, 10), (10, 10), (0, 10), (-10, 10), (-15, 10), (-20, 10), (-9000, 3000)]
    rows = _rows([Standing(str(n), str(n), False, n, 0, *row, 1, 0, False) for n, row in enumerate(leads, 1)], None)
    assert all(row.bar[2] - row.bar[0] >= 5 for row in rows)
    assert rows[-1].bar[2] < rows[-2].bar[0]


def test_a_rounding_error_is_drawn_as_no_lead():
    draw_versions(hourly([0.0, 2.8e-17, math.nan, -1.4e-17]), "UTC", figure := Figure())
    low, high = figure.axes[0].get_ylim()
    assert low < -0.01 and high > 0.01
