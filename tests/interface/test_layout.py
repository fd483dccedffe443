import random

import numpy as np
import pytest

from cubelet import UiBar, UiButton, UiColumn, UiImage, UiMenu, UiNode, UiPanel, UiRow, UiText
from cubelet_core.assets.images import save_image
from cubelet_core.display.elements import Bar, Line
from systems.interface.system import WorkInterface
from tests.interface.making import FRAME, Monospace, Rig


@pytest.mark.parametrize(
    ("settings", "box"),
    [
        ({"anchor": "top_left"}, (16, 16, 116, 56)),
        ({"anchor": "bottom_right", "margin": 0}, (1180, 680, 1280, 720)),
        ({"anchor": "top", "offset": (10, 5)}, (600, 21, 700, 61)),
        ({"width": "100%", "height": "50%", "anchor": "left"}, (0, 180, 1280, 540)),
        ({"visible": False}, None),
    ],
)
def test_a_node_is_anchored_to_the_frame(settings, box):
    rig = Rig()
    assert rig.box(rig.spawn(UiNode(**{"width": 100, "height": 40} | settings))) == box


def test_a_column_fits_its_children_and_stretches_them():
    rig = Rig()
    panel = rig.spawn(UiNode("top_left", margin=0), UiPanel(), UiColumn(gap=10))
    second = rig.spawn(UiButton(), UiText("Go", size=20), parent=panel)
    rig.spawn(UiNode(visible=False, width=900, height=900), parent=panel)
    first = rig.spawn(UiNode(order=-1), UiText("0123456789", size=40), parent=panel)
    assert [rig.box(each) for each in (panel, first, second)] == [
        (0, 0, 240, 130),
        (20, 20, 220, 60),
        (20, 70, 220, 110),
    ]


def test_a_row_shares_out_its_spare_length():
    rig = Rig()
    row = rig.spawn(UiNode("top_left", margin=0, width=400, height=50), flow := UiRow(10, "end", "end"))
    nodes = [UiNode(width=40, height=20) for _ in range(3)]
    children = [rig.spawn(node, parent=row) for node in nodes]
    assert rig.box(children[0]) == (260, 30, 300, 50)
    nodes[0].grow, nodes[2].grow, flow.align = 1, 3, "center"
    assert [rig.box(each) for each in children] == [(0, 15, 105, 35), (115, 15, 155, 35), (165, 15, 400, 35)]


def test_text_wraps_at_its_parents_width_and_control_characters_stay_text():
    rig = Rig()
    panel = rig.spawn(UiNode("top_left", margin=0, width=140), UiPanel())
    rig.spawn(UiText("one two three\r\n\x1b[2J", size=20), parent=panel)
    lines = [(x, y, shape.text) for x, y, shape in rig.show() if isinstance(shape, Line)]
    assert lines == [(35, 20, "one two"), (35, 40, "three"), (35, 60, "\\x1b[2J")]
    assert rig.box(panel) == (0, 0, 140, 100)


def test_no_break_spaces_and_icons_stay_and_invisible_marks_go():
    rig = Rig()
    rig.spawn(UiText("\ufeffQuoi\xa0? \uf004 ❤\ufe0f e\u0301"))
    assert [shape.text for _, _, shape in rig.show()] == ["Quoi\xa0? \uf004 ❤ é"]


def test_an_image_keeps_its_shape(tmp_path):
    save_image(tmp_path / "a.png", np.zeros((20, 60, 4), np.uint8))
    rig = Rig(tmp_path)
    cases = [({}, None), ({"width": 120}, None), ({"height": 10}, None), ({"height": 40}, (50, 0, 99, 20))]
    sizes = [
        rig.box(rig.spawn(UiNode("top_left", margin=0, **size), UiImage("A.PNG", region=region)))[2:]
        for size, region in cases
    ]
    assert sizes == [(60, 20), (120, 40), (30, 10), (20, 40)]


@pytest.mark.parametrize(("value", "filled"), [(-5, 0), (0.01, 1), (25, 60), (99.99, 239), (1e30, 240)])
def test_a_bar_is_empty_or_full_only_at_its_ends(value, filled):
    rig = Rig()
    rig.spawn(UiBar(value, 100))
    assert [shape.filled for _, _, shape in rig.show() if isinstance(shape, Bar)] == [filled]


def test_only_the_tree_that_changed_is_measured_again():
    measured = []

    class Counting(Monospace):
        def text_width(self, line, style):
            measured.append(line)
            return 1

    rig = Rig()
    rig.spawn(UiText("still"))
    rig.spawn(score := UiText("0"))
    first = rig.show(Counting())
    measured.clear()
    score.text = "0"
    assert (rig.show(Counting()) is first, measured) == (True, [])
    score.text = "1"
    rig.show(Counting())
    assert set(measured) == {"1"}


@pytest.mark.parametrize("seed", range(6))
def test_after_any_changes_it_draws_what_a_new_system_would(seed):
    rig, pick = Rig(), random.Random(seed)
    world = rig.world
    rig.spawn(UiText("first"))
    parts = [UiNode, UiBar, UiPanel, UiRow, UiColumn, UiButton, UiMenu, lambda: UiText(str(pick.random()))]
    for _ in range(60):
        for _ in range(pick.randint(1, 3)):
            entity, other = (pick.choice([*world.entities(), None]) for _ in range(2))
            match pick.randrange(8) if entity is not None else 0:
                case 0 | 1 | 2:
                    rig.spawn(*(part() for part in pick.sample(parts, pick.randrange(3))), parent=entity)
                case 3 if other not in (entity, *world.descendants(entity)):
                    world.set_parent(entity, other)
                case 4:
                    world.add(entity, pick.choice(parts)())
                case 5 if world.components(entity):
                    world.remove(entity, type(pick.choice(world.components(entity))))
                case 6 if node := world.try_get(entity, UiNode):
                    node.visible, node.order = pick.random() < 0.7, pick.randrange(3)
                case 7 if pick.random() < 0.4:
                    world.despawn(entity)
        fresh = WorkInterface(world, lambda: (1280, 720))
        assert rig.show() == fresh.show(Monospace(), FRAME)
