"""Amodal masks against rectangles worked out by hand, and against rendering each entity alone."""

import numpy as np
import pytest

from cubelet import (
    App,
    Camera,
    CustomMesh,
    EntityError,
    InvalidValueError,
    Mesh,
    MeshRenderer,
    Model,
    Part,
    Rect,
    Transform,
)

SIZE = (40, 30)
LOOKING_BACK = np.array([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 10], [0, 0, 0, 1]])
# At z = 0, a metre is a pixel, and the origin is the picture's top left corner.
LENSES = {
    "perspective": [[10, 0, -0.5], [0, 10, -0.5], [0, 0, 1]],
    "orthographic": [[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]],
}


@pytest.fixture(params=LENSES)
def app(request):
    with App(size=SIZE, threads=1) as app:
        lens = LENSES[request.param]
        app.world.spawn(
            Camera(projection_type=request.param, intrinsics=lens, world_from_camera=LOOKING_BACK)
        )
        yield app


def card(app, left, top, right, bottom, layer=0, parent=None):
    """A thin box that covers these pixels. A higher layer is nearer."""
    middle = ((left + right) / 2, -(top + bottom) / 2, layer / 200)
    place = Transform(middle, scale=(right - left, bottom - top, 0.001))
    return app.world.spawn(MeshRenderer(), place, parent=parent)


def rectangle(left, top, right, bottom):
    mask = np.zeros(SIZE[::-1], bool)
    mask[top:bottom, left:right] = True
    return mask


def test_an_occluded_a_hidden_and_an_unseen_card(app):
    back, hidden = card(app, 4, 5, 24, 15), card(app, 21, 7, 23, 9, layer=1)
    front = card(app, 19, 2, 30, 20, layer=2)
    card(app, 50, 2, 60, 20)
    found = app.render_masks()
    assert list(found) == [back, hidden, front]
    assert (found[back].amodal == rectangle(4, 5, 24, 15)).all()
    assert (found[back].visible == rectangle(4, 5, 19, 15)).all()
    assert (found[back].amodal_box, found[back].visible_box) == ((4, 5, 24, 15), (4, 5, 19, 15))
    assert [masks.visible_fraction for masks in found.values()] == [0.75, 0, 1]
    assert (found[hidden].visible_box, found[hidden].amodal_area) == (None, 4)


def test_what_the_edges_cut_off_counts_for_one_picture_more(app):
    corner, long = card(app, -6, -2, 4, 8), card(app, 30, 25, 100, 35)
    found = app.render_masks()
    assert (found[corner].amodal_box, found[corner].visible_fraction) == ((-6, -2, 4, 8), 32 / 100)
    assert (found[corner].amodal == rectangle(0, 0, 4, 8)).all()
    assert (found[long].amodal_box, found[long].amodal_area) == ((30, 25, 80, 35), 500)


def test_an_object_has_its_descendants_that_are_no_objects_themselves(app):
    root = app.world.spawn(Transform())
    card(app, 0, 0, 10, 10, parent=root)
    card(app, 5, 0, 15, 10, layer=1, parent=app.world.spawn(Transform(), parent=root))
    own = card(app, 12, 0, 20, 10, layer=2, parent=root)
    card(app, 0, 0, 3, 10, layer=2)
    found = app.render_masks(entities=np.array([own, root]))
    assert {entity: masks.amodal_area for entity, masks in found.items()} == {root: 150, own: 80}
    assert (found[root].visible == rectangle(3, 0, 12, 10)).all()
    assert app.render_masks(entities=[]) == {}


def test_other_entities_points_leave_no_trace(app):
    points = Model.from_parts([Part(Mesh([(30, -20, 0)], [(0,)]))])
    app.world.spawn(CustomMesh(points))
    entity = card(app, 4, 5, 8, 10)
    assert app.render_masks()[entity].amodal_area == 20


def test_a_heap_agrees_with_drawing_each_entity_alone_in_a_picture_three_times_as_large(app):
    random, looks = np.random.default_rng(1), {}
    for shape in ["sphere", "torus", "cone", "stairs"] * 8:
        position = random.uniform((-15, -45, -9), (55, 15, 9))
        place = Transform(position, random.uniform(0, 360, 3), random.uniform(4, 16, 3))
        each = MeshRenderer(shape)
        looks[app.world.spawn(each, place)] = each
    frame, found = app.render(), app.render_masks()
    assert (app.render().color == frame.color).all()
    wider = frame.intrinsics + np.array([(0, 0, 40), (0, 0, 30), (0, 0, 0)])
    for entity in looks:
        for other, each in looks.items():
            each.enabled = other == entity
        alone = app.render().ids == entity
        assert (entity in found) == alone.any()
        if masks := found.get(entity):
            assert (masks.amodal == alone).all()
            assert (masks.visible == (frame.ids == entity)).all()
            assert masks.amodal_area == pytest.approx(
                (app.render((120, 90), intrinsics=wider).ids > 0).sum(), abs=2
            )
    assert sum(0 < masks.visible_fraction < 1 for masks in found.values()) > 5


def test_bad_input_is_refused(app):
    with pytest.raises(EntityError):
        app.render_masks(entities=[99])
    for entities in (1, "Cube", [1.5]):
        with pytest.raises(InvalidValueError, match="list of ids"):
            app.render_masks(entities=entities)
    app.world.spawn(Camera(viewport_rect=Rect(width=0.5)))
    with pytest.raises(InvalidValueError, match="several cameras"):
        app.render_masks()
