"""A locator whose people follow from the time alone, so that any run can be checked against any other."""

import csv
import os
import threading

import av
import numpy as np

from bev_plugins import inferencer
from bev_plugins.locating import Locator
from bev_plugins.people import People
from bev_plugins.visualization import minimap

EVERYTHING = ("--video", "--heatmap", "--zones")
TABLES = ("people.csv", "zone_counts.csv", "zone_visits.csv", "zones.csv")


def walkers(time):
    """Someone enters from the west every 1.3 s, in one of three lanes, and crosses in 3.1 s."""
    present = [k for k in range(int(time / 1.3) - 3, int(time / 1.3) + 1) if 0 <= time - 1.3 * k < 3.1]
    return np.reshape([(1.2 * (time - 1.3 * k), 3 + 1.5 * (k % 3)) for k in present], (-1, 2))


class Scripted(Locator):
    """Waits for ever at the frame in STALL_AT, so that a test can always catch it running."""

    def __init__(self, cameras, ground, *_):
        super().__init__(cameras, ground)

    def locate(self, instant):
        if instant.frame >= float(os.environ.get("STALL_AT", "inf")):
            threading.Event().wait()
        positions = walkers(instant.time)
        return People(positions, 0.9 - 0.01 * np.arange(len(positions)))


def use_walkers(replace):
    """Makes `predict detector` find the walkers, and keeps its video small and quick."""
    replace(inferencer, "BoxLocator", Scripted)
    replace(minimap, "HEIGHT", 64)
    replace(minimap, "MAP_WIDTHS", (64, 64))


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def events(folder):
    return [(float(row["time"]), row["camera"], row["event"]) for row in rows(folder / "camera_events.csv")]


def video_times(folder, name="tracks.mp4"):
    with av.open(folder / name) as video:
        return [frame.time for frame in video.decode(video=0)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


if __name__ == "__main__":
    from bev_plugins.cli import main

    use_walkers(setattr)
    raise SystemExit(main())
