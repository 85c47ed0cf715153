"""Who is marked in which colour, and the legend that says so."""

import numpy as np

from ..evaluation.detection import judge
from ..evaluation.samples import frame_of
from ..structures import BEVDataSample
from .canvas import PAPER, WHITE, Colour, draw_text

HIT: Colour = (60, 230, 140)
MISS: Colour = (80, 170, 255)
FALSE_ALARM: Colour = (255, 70, 70)
IGNORED: Colour = (150, 150, 150)
LEGEND_HEIGHT = 22

Marks = dict[str, tuple[np.ndarray, Colour]]


def outcome_marks(sample: BEVDataSample, found: np.ndarray, radius: float, area_only: bool) -> Marks:
    """The positions of each outcome, as the scores judge the (M, 2) detections."""
    if "gt_instances" not in sample:
        return {"people": (found, WHITE)}
    frame = frame_of(sample.to_dict(), found, area_only)
    outcomes = judge(frame, radius)
    marks = {
        "hits": (found[outcomes.hits], HIT),
        "misses": (frame.people[outcomes.misses], MISS),
        "false alarms": (found[outcomes.false_alarms], FALSE_ALARM),
    }
    return marks | ({"ignored": (frame.people[frame.ignored], IGNORED)} if np.any(frame.ignored) else {})


def legend(title: str, marks: Marks, width: int) -> np.ndarray:
    """A strip with the title, and each kind of mark's count."""
    strip = np.full((LEGEND_HEIGHT, width, 3), PAPER, np.uint8)
    left = draw_text(strip, title, (0, 0))
    for name, (positions, colour) in marks.items():
        left = draw_text(strip, f"{name}: {len(positions)}", (left, 0), colour)
    return strip
