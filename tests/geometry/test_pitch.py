import numpy as np

from bev_plugins.geometry.pitch import PENALTY_AREAS, PITCH_AREA, PITCH_LINES


def test_the_pitch_and_its_margin():
    assert PITCH_AREA.high.tolist() == (-PITCH_AREA.low).tolist() == [105 / 2 + 5, 68 / 2 + 5]


def test_lines_lie_where_their_names_say():
    assert len(PITCH_LINES) == 20
    for name, line in PITCH_LINES.items():
        assert (abs(line) <= [105 / 2, 68 / 2]).all(), name
        for word, axis, sign in (("left", 0, -1), ("right", 0, 1), ("top", 1, -1), ("bottom", 1, 1)):
            assert word not in name or (sign * line[:, axis] > 0).all(), name
    assert np.allclose(PITCH_LINES["Small rect. right main"], [[47, -9.16], [47, 9.16]])


def test_arcs_end_on_the_penalty_areas():
    assert np.allclose(abs(PENALTY_AREAS), [[52.5, 20.16], [36, 20.16], [36, 20.16], [52.5, 20.16]])
    for side, area, spot in zip(("left", "right"), PENALTY_AREAS, (-41.5, 41.5), strict=True):
        arc = PITCH_LINES[f"Circle {side}"]
        assert np.allclose(np.linalg.norm(arc - [spot, 0], axis=1), 9.15)
        assert np.allclose(arc[[0, -1], 0], area[1, 0]) and (abs(arc[1:-1, 0]) < 36).all()
