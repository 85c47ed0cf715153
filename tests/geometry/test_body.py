import numpy as np

from bev_plugins.geometry import Camera, label_boxes, outlines

LEVEL = Camera.looking_at("a", (1000, 1000), (0, 0, 1), (0, 10, 1), np.pi / 2)  # a focal length of 500


def test_an_outline_reaches_from_the_toes_to_the_crown_and_across_the_arms():
    box = outlines(LEVEL, np.array([0, 10, 2.0]))
    np.testing.assert_allclose(box - 499.5, [-17, -500 / 9.92, 17, 500 / 9.88])


def test_a_label_stands_on_its_position_and_is_nan_out_of_view():
    boxes = label_boxes(LEVEL, np.array([[3, 10], [30, 10], [0, -5.0]]))
    np.testing.assert_allclose([boxes[0, ::2].mean(), boxes[0, 3]], [649.5, 549.5])
    np.testing.assert_allclose(boxes[0, 1], 499.5 - 500 * 0.75 / 10, atol=0.5)
    assert np.isnan(boxes[1:]).all()
