"""prediction.json: what a folder's results were made from, and so which commands may add to them."""

from datetime import date, datetime, timedelta
from typing import Literal

from pydantic import BaseModel

from ..footage import CameraEvent
from .cells import Clock
from .zone_tables import ZoneTotals

NAMES = {  # of the settings, in messages
    "live": "live cameras against recordings",
    "weights": "the model",
    "detector": "--detector",
    "threshold": "--threshold",
    "frames": "--frames",
    "rate": "--rate",
    "fps": "the scene's fps",
    "extras": "--video, --heatmap or --zones",
    "cameras": "the cameras",
    "calibrations": "a calibration",
    "recordings": "the footage",
    "ground": "the ground",
    "tracker": "the tracker's settings",
    "zones": "the zones",
}


class Settings(BaseModel):
    """What the results depend on. It has no part of any camera's address."""

    model: str  # its path, or "detector"
    weights: str  # a digest
    detector: str | None
    threshold: float | None
    frames: str | None
    rate: float | None
    fps: float | None = None  # of live cameras
    extras: list[str]
    scene: str  # its path
    live: bool
    cameras: list[str]
    calibrations: dict[str, str]  # digests
    recordings: dict[str, str]  # what stays the same when one is moved, or grows
    ground: tuple[tuple[float, float], tuple[float, float]]
    tracker: dict[str, float]
    zones: dict[str, list[tuple[float, float]]]

    def differences(self, earlier: Settings) -> list[str]:
        """Keys of `NAMES`, but for those that only follow from another."""
        keys = [key for key in NAMES if getattr(self, key) != getattr(earlier, key)]
        if "live" in keys:
            return ["live"]
        shared = self.calibrations.keys() & earlier.calibrations.keys()
        implied = {
            "calibrations": all(self.calibrations[name] == earlier.calibrations[name] for name in shared),
            "recordings": "cameras" in keys,
            "zones": "extras" in keys,
        }
        return [key for key in keys if not implied.get(key)]

    def conflicts(self, earlier: Settings) -> list[str]:
        """The differences that keep these settings from carrying on.

        A recording can be predicted again, so it allows none. A live site is looked after while it runs:
        its scene file may be edited or moved, and its model replaced or tuned.
        """
        allowed = set()
        if self.live:
            allowed = NAMES.keys() - {"live", "frames", "ground", "cameras"}
            allowed |= {"ground", "cameras"} if self.scene == earlier.scene else set()
            allowed |= {"cameras"} if {*self.cameras} & {*earlier.cameras} else set()
        return [key for key in self.differences(earlier) if key not in allowed]


class Change(BaseModel):
    time: float
    changed: list[str]


class Handover(BaseModel):
    """What the files of one day pass on to those of the next."""

    last_id: int = 0
    faults: list[CameraEvent] = []
    zones: dict[str, ZoneTotals] = {}


class ClockShift(BaseModel):
    """From `time` on, the machine's clock read `seconds` more than the record's `start` plus the time."""

    time: float
    seconds: float


class Record(BaseModel):
    """Frame n is at n / `fps` seconds after `start`. The folder's files begin at `first_frame`."""

    version: Literal[1] = 1
    start: datetime | None
    clock_shifts: list[ClockShift] = []
    fps: float
    first_frame: int
    settings: Settings
    samples: dict[str, tuple[int, str]] = {}  # of `Footage.samples`, as any two recordings may begin in black
    changes: list[Change] = []
    handover: Handover = Handover()

    @property
    def known_clock(self) -> Clock | None:
        return self.clock if self.start else None

    def clock(self, time: float) -> datetime:
        """A live run's is in the machine's time zone, and so follows summer time."""
        assert self.start is not None
        shift = next((each.seconds for each in reversed(self.clock_shifts) if each.time <= time + 1e-3), 0.0)
        moment = self.start + timedelta(seconds=time + shift)
        return moment.astimezone() if self.settings.live else moment

    def follow_clock(self, time: float, clock: datetime | None) -> bool:
        """Notes that the machine's clock has been set back, or put right again, and says whether it has."""
        if not (self.start and clock) or abs((clock - self.clock(time)).total_seconds()) <= 1:
            return False
        self.clock_shifts.append(ClockShift(time=time, seconds=(clock - self.start).total_seconds() - time))
        return True

    def day(self, time: float) -> date | None:
        """None for a recording, whose files are never split."""
        return self.clock(time).date() if self.start and self.settings.live else None

    def midnight_before(self, time: float) -> float:
        """The second at which that second's day began."""
        clock = self.clock(time)
        return (
            time - (clock - datetime.combine(clock.date(), datetime.min.time()).astimezone()).total_seconds()
        )
