import numpy as np
from pytest import approx

import tdgui
from tdgui.charts import colours
from tdgui.charts.data import Layout, Map
from tdgui.charts.map_drawing import drawing_of, key_of
from tdgui.charts.planes import plane_of
from tdgui.charts.shapes import Size
from tdgui.charts.surfaces import on_one_scale, surface_map, update_map, with_curve


def learned(run, layer, table):
    return surface_map(run.world, plane_of(run.world, None), layer, table, np.ones(run.world.shape, int))


def row_of(*values, scale="V"):
    values = np.array([values], float)
    low = values.min()
    return Map("", Layout(np.arange(values.size)[None]), values, scale, (low, max(values.max(), low + 1)))


def test_numbers_grow_with_their_cells_and_are_left_out_when_too_small_to_read():
    run = tdgui.Run("frozenlake")
    picture = learned(run, "q", np.tile([0.25, 0.5, 0.5, 0.75], (16, 1)))

    def sizes(side):
        return [word.size for word in drawing_of(picture, Size(side, side), 15).words if word.text == ".25"]

    assert sizes(30) == [] and len(sizes(60)) == 11  # four holes and the goal have none
    assert min(sizes(120)) >= 18 > max(sizes(60))


def test_small_buckets_have_fewer_arrows_and_not_smaller_ones():
    run = tdgui.Run("mountaincar", buckets=[16, 32])
    picture = learned(run, "values", np.tile([0.0, 0.0, 1.0], (512, 1)))
    for cell, count in ((Size(20, 20), 512), (Size(20, 8), 256), (Size(8, 8), 128)):
        arrows = np.concatenate([each.points for each in drawing_of(picture, cell, 11).signs if len(each.points)])
        assert len(arrows) == count and np.ptp(arrows[..., 0], axis=1).min() * cell.width > 11
        assert (arrows[:, 0, 0] == arrows[..., 0].max(axis=1)).all()  # each tip is on the right


def test_tiles_are_outlined_only_where_that_leaves_the_patch_to_be_seen():
    run = tdgui.Run(env="MountainCar-v0", algorithm="sarsa", buckets=[8, 8], tilings=8).train(steps=20)
    patch = update_map(run.world, plane_of(run.world, run.features), run.weights, run.step())
    small, large = (drawing_of(patch, Size(side, side), 11).strokes for side in (2, 6))
    assert len(small) == 2 and len(large) == 4 + 1 + 8  # grids, the patch's outline, and tiles
    rows, columns = np.nonzero(~np.isnan(patch.values))
    assert np.ptp(small[-1].points, axis=0).tolist() == [np.ptp(columns) + 1, np.ptp(rows) + 1]


def test_walls_stand_out_from_every_colour_of_the_scale():
    assert np.linalg.norm(colours.SCALE - np.array(colours.rgb(colours.CELLS["#"])), axis=1).min() > 100


def test_a_key_has_round_marks_between_its_ends():
    ticks = key_of(row_of(-13, 27)).ticks
    assert [text for _, text in ticks] == ["−13", "0", "10", "20", "27"]
    assert [share for share, _ in ticks] == approx([0, 13 / 40, 23 / 40, 33 / 40, 1])


def test_maps_of_one_quantity_share_a_scale_that_an_untrained_run_does_not_stretch():
    pictures = [row_of(-9, -2), with_curve(row_of(-5, -1)), row_of(-3, -3), row_of(0, 70, scale="visits")]
    first, curved, flat, other = on_one_scale(pictures)
    assert first.limits == curved.limits == flat.limits == (-9, -1) and other.limits == (0, 70)
    assert on_one_scale([row_of(-9, -2), row_of(0, 0)])[0].limits == (-9, 0)
    assert [text for _, text in curved.layout.y_ticks] == ["−1", "−9"]
    assert drawing_of(curved, Size(20, 20), 11).strokes[-1].points[0, 1] == approx(0.5)  # −5 is half way up
