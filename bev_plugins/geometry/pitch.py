"""A football pitch as SoccerNet's Game State Reconstruction has it, in metres.

The origin is the centre spot, x grows towards the right goal and y towards the main camera. SoccerNet's z
points down; ours points up, so this world is left-handed.
"""

import numpy as np

from .ground import Ground

HALF_LENGTH, HALF_WIDTH = 52.5, 34.0
MARGIN = 5.0
CIRCLE_RADIUS = 9.15
PENALTY_SPOT = 11.0  # from the goal line
PENALTY_AREA = (16.5, 40.32)  # depth and width
GOAL_AREA = (5.5, 18.32)
GOAL_WIDTH, GOAL_HEIGHT = 7.32, 2.44


def _box(end: int, depth: float, width: float) -> np.ndarray:
    """(4, 2) corners of a box at the left (-1) or right (1) end, from and back to the goal line."""
    back, front = end * HALF_LENGTH, end * (HALF_LENGTH - depth)
    return np.array([[back, -width / 2], [front, -width / 2], [front, width / 2], [back, width / 2]])


def _arc(x: float, facing: float, half_angle: float) -> np.ndarray:
    """(P, 2) points, about two degrees apart, on a circle around (x, 0)."""
    angles = facing + np.linspace(-half_angle, half_angle, round(np.degrees(half_angle)) + 1)
    return CIRCLE_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)]) + [x, 0]


def _lines() -> dict[str, np.ndarray]:
    lines = {
        "Side line top": np.array([[-HALF_LENGTH, -HALF_WIDTH], [HALF_LENGTH, -HALF_WIDTH]]),
        "Side line bottom": np.array([[-HALF_LENGTH, HALF_WIDTH], [HALF_LENGTH, HALF_WIDTH]]),
        "Middle line": np.array([[0, -HALF_WIDTH], [0, HALF_WIDTH]]),
        "Circle central": _arc(0, 0, np.pi),
    }
    outside_box = np.arccos((PENALTY_AREA[0] - PENALTY_SPOT) / CIRCLE_RADIUS)
    for side, end, facing in (("left", -1, 0), ("right", 1, np.pi)):
        lines[f"Side line {side}"] = lines["Middle line"] + [end * HALF_LENGTH, 0]
        lines[f"Circle {side}"] = _arc(end * (HALF_LENGTH - PENALTY_SPOT), facing, outside_box)
        for name, size in (("Big", PENALTY_AREA), ("Small", GOAL_AREA)):
            for index, edge in enumerate(("top", "main", "bottom")):
                lines[f"{name} rect. {side} {edge}"] = _box(end, *size)[index : index + 2]
    return lines


PITCH_AREA = Ground(
    (-HALF_LENGTH - MARGIN, HALF_LENGTH + MARGIN), (-HALF_WIDTH - MARGIN, HALF_WIDTH + MARGIN)
)
PITCH_LINES = _lines()  # SoccerNet's name of each line on the ground, to its (P, 2) polyline
PITCH_SEGMENTS = np.concatenate([np.stack([line[:-1], line[1:]], 1) for line in PITCH_LINES.values()])
PENALTY_AREAS = np.stack([_box(end, *PENALTY_AREA) for end in (-1, 1)])  # (2, 4, 2), left then right
