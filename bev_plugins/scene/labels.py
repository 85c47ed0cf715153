"""A label file, fitted to its scene, which may have been edited since it was written."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import read_text
from ..geometry import Camera, Ground
from ..people import GROUND_COLUMNS, PeopleTable, read_people
from .scene import Scene

ROUNDING = 0.001  # seconds, the last decimal of the time column
NEAR_IN_TIME = 0.1 + ROUNDING  # seconds, in which a person walks about 0.15 m
NEAR_ON_GROUND = 0.25  # metres
LARGEST_RATE_CHANGE = 50  # a factor; beyond it, the time column is in minutes or some other unit
UNLABELLED_WARNING, OUTSIDE_FAULT = 0.01, 0.5  # shares of the ground, and of the people
LABEL_AGAIN = "run 'bev-plugins label --overwrite'"


@dataclass
class SceneLabels:
    """Labels under the scene's own frame numbers, in order. With any fault they must not be used.

    Attributes:
        positions: Each frame's (N, 2) metres.
        grounds: Where each frame has everybody labelled. It is the scene's ground unless the file says.
    """

    positions: dict[int, np.ndarray] = field(default_factory=dict)
    grounds: dict[int, Ground] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def read_scene_labels(scene: Scene) -> SceneLabels:
    """Empty if the scene has no label file yet."""
    labels = SceneLabels()
    if not scene.labels.exists():
        return labels
    table = read_people(scene.labels)
    try:
        positions, grounds = table.positions_by_frame(), _labelled_grounds(scene, table)
        if table.grounds is not None and cameras_file(scene.labels).exists():
            _require_same_cameras(scene, table.positions[table.is_person])
        for frame, written in _scene_frames(scene, table, labels.warnings).items():
            labels.positions[frame], labels.grounds[frame] = positions[written], grounds[written]
        _check_ground(scene, labels)
    except InputError as error:
        labels.faults.append(f"{scene.labels}: {error}")
    labels.warnings = [f"{scene.labels}: {warning}" for warning in labels.warnings]
    return labels


def cameras_file(labels: Path) -> Path:
    """Where `label` leaves the `cameras_record` of a label file."""
    return labels.with_suffix(".cameras.json")


def cameras_record(scene: Scene) -> str:
    """JSON with each camera's calibration, and the first and last second of its recording."""
    cameras = [{"camera": each.to_dict(), "span": scene.spans[each.name]} for each in scene.cameras]
    return json.dumps(cameras) + "\n"


def _require_same_cameras(scene: Scene, people: np.ndarray) -> None:
    """Labels keep their meaning while one camera has its old clock, and one its old calibration."""
    path = cameras_file(scene.labels)
    try:
        record = [(Camera.from_dict(each["camera"]), each["span"]) for each in json.loads(read_text(path))]
        spans = {camera.name: np.array(span, float).reshape(2) for camera, span in record}
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path.name} beside it is damaged. Delete that file, or {LABEL_AGAIN}.") from None
    # A recording that was cut or extended keeps one of its ends.
    delays = [min(scene.spans[name] - spans[name], key=abs) for name in spans if name in scene.spans]
    cameras, shifts = {camera.name: camera for camera in scene.cameras}, []
    for old, _ in record:
        if new := cameras.get(old.name):
            pixels, seen = old.resized(new.size).project_plane(people)
            distances = np.linalg.norm(new.to_plane(pixels[seen]) - people[seen], axis=1)
            shifts += [np.median(np.nan_to_num(distances, nan=np.inf, posinf=np.inf))] if seen.any() else []
    fix = f"Undo that, or {LABEL_AGAIN}. If the labels are right as they are, delete {path.name}."
    if delays and abs(delay := min(delays, key=abs)) > NEAR_IN_TIME:
        raise InputError(f"since labelling, the offsets have moved the footage by {delay:.1f} s. {fix}")
    if shifts and (shift := min(shifts)) > NEAR_ON_GROUND:
        raise InputError(f"since labelling, the calibration has moved people by {shift:.1f} m. {fix}")


def _labelled_grounds(scene: Scene, table: PeopleTable) -> dict[int, Ground]:
    """By the file's frames, the part that all its rows state. If none does, the whole file's rows count."""
    if table.grounds is None:
        return dict.fromkeys(table.frames.tolist(), scene.ground)
    grounds, stated = {}, ~np.isnan(table.grounds[:, 0])
    everywhere = _overlap(table.grounds[stated])
    for frame, rows in table.rows_by_frame().items():
        ground = grounds[frame] = _overlap(table.grounds[rows]) if stated[rows].any() else everywhere
        if (ground.low >= ground.high).any():
            raise InputError(
                f"{', '.join(GROUND_COLUMNS)} enclose no area for frame {frame}. Give each of its rows the "
                "same labelled ground."
            )
    return grounds


def _overlap(rectangles: np.ndarray) -> Ground:
    """Of (R, 4) rows of GROUND_COLUMNS, some of which may be NaN."""
    lows, highs = np.nanmax(rectangles[:, ::2], 0), np.nanmin(rectangles[:, 1::2], 0)
    return Ground(*zip(lows, highs, strict=True))


def _scene_frames(scene: Scene, table: PeopleTable, warnings: list[str]) -> dict[int, int]:
    """By the scene's frames, the frame of the file that labels each."""
    written = np.unique(table.frames)
    if not scene.spans or not len(written):  # a live scene has no footage to hold them against
        return dict(zip(written.tolist(), written.tolist(), strict=True))
    rate = _counting_rate(scene, table)
    seconds = written / rate
    frames = written if rate == scene.fps else np.rint(seconds * scene.fps).astype(np.int64)
    pictured = np.array([bool(paths) for paths in scene.image_paths(frames.tolist())])
    first, last = scene.frames[0], scene.frames[-1]
    # Slower footage may have no picture of a moment that lies within it.
    absent = ~pictured if rate == scene.fps else ~pictured & ((frames < first - 1) | (frames > last + 1))
    if absent.any():
        number, second = written[absent][0], seconds[absent][0]
        raise InputError(
            f"{absent.sum()} of its {len(written)} frames, such as {number}, at {second:.1f} s, are not in "
            f"the footage, which has frames {first} to {last} at {scene.fps:g} a second. Correct those rows, "
            "or remove them."
        )
    errors = abs(frames / scene.fps - seconds)
    usable = np.flatnonzero(pictured & (errors <= NEAR_IN_TIME))
    usable = usable[np.argsort(errors[usable], kind="stable")]
    nearest = usable[np.unique(frames[usable], return_index=True)[1]]
    if (frames != written).any():
        warnings.append(
            f"its frames count {rate:.4g} a second and the scene's {scene.fps:.4g}, so they are placed by "
            "their time."
        )
    if dropped := len(written) - len(nearest):
        warnings.append(
            f"{dropped} of its {len(written)} frames are left out, as they have no picture of their own "
            f"within {NEAR_IN_TIME:.1f} s."
        )
    return dict(zip(frames[nearest].tolist(), written[nearest].tolist(), strict=True))


def _counting_rate(scene: Scene, table: PeopleTable) -> float:
    """The frames a second at which the file counts, by its time column. Rows with no time count alike."""
    if table.times is None:
        return scene.fps
    timed = ~np.isnan(table.times)
    frames, times = table.frames[timed], table.times[timed]
    if not frames.any() or not times.any():
        return scene.fps
    rate, expected = frames.sum() / abs(times).sum(), frames / scene.fps
    misfits, drift = abs(times - frames / rate), times - expected
    # A row that was copied to another frame may have kept its time.
    if np.isin(times, times[abs(drift) <= ROUNDING]).all():
        return scene.fps
    could_be_rate = 1 / LARGEST_RATE_CHANGE < rate / scene.fps < LARGEST_RATE_CHANGE
    if could_be_rate and misfits.max() <= 2 * ROUNDING:
        return float(rate)
    # A spreadsheet saves only the decimals that it shows.
    step = next((10.0**-places for places in range(3) if (times.round(places) == times).all()), ROUNDING)
    keeps_pace = np.ptp(drift) <= step + NEAR_IN_TIME
    is_rounded = abs(drift).max() <= step + NEAR_IN_TIME
    on_wall_clock = times.min() > scene.frames[-1] / scene.fps
    in_milliseconds = np.ptp(times / 1000 - expected) <= NEAR_IN_TIME < np.ptp(expected)
    if in_milliseconds or (keeps_pace and (is_rounded or on_wall_clock)):
        return scene.fps
    if could_be_rate and misfits.max() <= step / 2 + NEAR_IN_TIME:
        return float(rate)
    row = (misfits if could_be_rate else abs(drift)).argmax()
    raise InputError(
        f"frame {frames[row]} has the time {times[row]:.10g}, which fits neither the scene's {scene.fps:g} "
        "frames a second nor one other rate for all rows. Write the scene's seconds, or leave the time blank."
    )


def _check_ground(scene: Scene, labels: SceneLabels) -> None:
    people = np.concatenate([np.empty((0, 2)), *labels.positions.values()])
    # People whom a narrowed ground leaves out are no mistake.
    outside = sum(
        np.count_nonzero(~scene.ground.contains(each) & ~labels.grounds[frame].contains(each))
        for frame, each in labels.positions.items()
    )
    if outside:
        (left, bottom), (right, top) = people.min(0), people.max(0)
        found = (
            f"{outside} of {len(people)} people are outside the area. The labels span x = {left:.1f} to "
            f"{right:.1f}, y = {bottom:.1f} to {top:.1f}."
        )
        if outside > OUTSIDE_FAULT * len(people):
            raise InputError(f"{found} Write them in metres, in the ground's coordinates, or widen 'ground'.")
        labels.warnings.append(f"{found} Those outside are not scored.")
    if len(people) and not scene.ground.contains(people).any():
        raise InputError(f"nobody in it is on the scene's present ground. Undo that edit, or {LABEL_AGAIN}.")
    spots = scene.ground.spots()
    shares = {ground: 1 - ground.contains(spots).mean() for ground in dict.fromkeys(labels.grounds.values())}
    if shares and shares[least := max(shares, key=lambda ground: shares[ground])] > UNLABELLED_WARNING:
        labels.warnings.append(
            f"only x = {least.x[0]:g} to {least.x[1]:g}, y = {least.y[0]:g} to {least.y[1]:g} was labelled, "
            f"so {shares[least]:.0%} of the ground is neither learnt nor scored. To cover it, {LABEL_AGAIN}."
        )
