from tdgui.charts.data import Chart, Page
from tdgui.charts.panels.data import Sheet
from tdgui.charts.panels.fitting import fitted

CHART = Chart("", "x", "y", [])


def laid_out(counts, width, height):
    sheet = fitted(Sheet("A title", [[CHART] * count for count in counts], Page()), width, height)
    return [len(row) for row in sheet.rows], sheet.page.size


def test_a_column_turns_into_a_row_only_in_a_pane_too_low_for_it():
    assert laid_out([1, 1], 7, 6) == ([1, 1], (7, 6))
    assert laid_out([1, 1], 9, 3) == ([2], (9, 3))


def test_other_rows_stay_as_they_are_and_scroll():
    counts, (width, height) = laid_out([2, 2, 2], 9, 3)
    assert counts == [2, 2, 2] and width == 9 and 3 < height <= 9
