"""The folder of a prediction: its names, its lock, and moving results aside."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from ..errors import InputError
from ..files import sync, write_text
from .camera_events import EVENTS
from .record import Record
from .zone_tables import ZONE_FILES

PEOPLE, VIDEO, HEATMAP = "people.csv", "tracks.mp4", "heatmap.png"
RECORD, UNFINISHED, DAYS, EARLIER = "prediction.json", "UNFINISHED.txt", "days", "earlier"
FILES = (PEOPLE, EVENTS, VIDEO, HEATMAP, *ZONE_FILES, RECORD)
NOTICE = (
    "The prediction in this folder is still running, or stopped before the end of the footage.\n"
    "If it has stopped, the same command carries on.\n"
)
START_AGAIN = "Choose another --out, or add --overwrite, which keeps the old results aside."


class _Move(BaseModel):
    """Written before it begins, so that whoever opens the folder next can complete it."""

    names: list[str]
    to: str
    then: Record | None


class PredictionFolder:
    """Made by `open_folder`. What a run needs only to carry on is in the hidden folder `state`."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self.state, self._stack = path, path / ".state", stack
        self.checkpoint, self.locator_state = self.state / "checkpoint.npz", self.state / "locator.npz"
        self.known_sizes = self.state / "sizes.json"
        self.refused = self.state / "refused"  # exists if the locator stopped a recording with an error
        self._moving, self._lock = self.state / "moving.json", FileLock(self.state / "lock", timeout=0)

    def lock(self) -> None:
        """Keeps other runs out until this one ends, in whatever way, and tidies up after a killed one."""
        if self._lock.is_locked:
            return
        self.state.mkdir(parents=True, exist_ok=True)
        try:
            self._stack.enter_context(self._lock)
        except Timeout:
            raise InputError(
                f"Another prediction is running in {self.path}. Stop it, or choose another --out."
            ) from None
        drafts = (self.path.glob(f".{name}.*.part") for name in (*FILES, UNFINISHED))
        for draft in chain(self.state.glob(".*.part"), *drafts):
            draft.unlink()
        if self._moving.exists():
            self._complete(_Move.model_validate_json(self._moving.read_bytes()))

    def read_record(self) -> Record | None:
        """None if the folder has no results. Refuses those that cannot be carried on."""
        if not (self.path / RECORD).exists():
            for name in self._results():
                raise InputError(f"{self.path / name} exists already. {START_AGAIN}")
            return None
        try:
            return Record.model_validate_json((self.path / RECORD).read_bytes())
        except ValidationError:
            raise InputError(
                f"{self.path / RECORD} is damaged, or from another program. {START_AGAIN}"
            ) from None

    def write_record(self, record: Record) -> None:
        write_text(self.path / RECORD, record.model_dump_json(indent=2) + "\n", durably=True)

    @property
    def is_finished(self) -> bool:
        return not (self.path / UNFINISHED).exists()

    def forget(self) -> None:
        """Drops the state of results that are gone."""
        for path in (self.checkpoint, self.locator_state, self.known_sizes, self.refused):
            path.unlink(missing_ok=True)

    def begin(self) -> None:
        write_text(self.path / UNFINISHED, NOTICE, durably=True)

    def finish(self) -> None:
        (self.path / UNFINISHED).unlink(missing_ok=True)

    def set_aside(self) -> None:
        """Moves all results to earlier/<time>/."""
        if names := self._results():
            extra = [UNFINISHED, DAYS] if RECORD in names else [UNFINISHED]
            self._move(_Move(names=[*names, *extra], to=self._earlier(), then=None))

    def copy_aside(self, names: Iterable[str]) -> None:
        """Copies those of the files that exist to earlier/<time>/."""
        if paths := [self.path / name for name in names if (self.path / name).exists()]:
            (target := self.path / self._earlier()).mkdir(parents=True)
            for path in paths:
                shutil.copy2(path, target)

    def roll_over(self, day: str, then: Record) -> None:
        """Moves the files to days/<day>/, and leaves the record of the next ones."""
        self._move(_Move(names=self._results(), to=self._unused(f"{DAYS}/{day}"), then=then))

    def _results(self) -> list[str]:
        parts = sorted(path.name for path in self.path.glob("tracks.[0-9]*.mp4"))
        return [name for name in FILES if (self.path / name).exists()] + parts

    def _earlier(self) -> str:
        return self._unused(f"{EARLIER}/{datetime.now():%Y%m%d_%H%M%S}")

    def _unused(self, name: str) -> str:
        names = chain([name], (f"{name}.{number}" for number in count(2)))
        return next(each for each in names if not (self.path / each).exists())

    def _move(self, move: _Move) -> None:
        write_text(self._moving, move.model_dump_json(), durably=True)
        self._complete(move)

    def _complete(self, move: _Move) -> None:
        (target := self.path / move.to).mkdir(parents=True, exist_ok=True)
        for name in move.names:
            if (self.path / name).exists() and not (target / name).exists():
                shutil.move(self.path / name, target / name)
        self.checkpoint.unlink(missing_ok=True)
        if move.then:
            self.write_record(move.then)
        for folder in (target, target.parent, self.path):
            sync(folder)
        self._moving.unlink()
        sync(self.state)
        logging.getLogger("bev_plugins").warning(f"The results so far are now in {target}.")


@contextmanager
def open_folder(path: Path) -> Iterator[PredictionFolder]:
    """Refuses at once a folder that is in use. It makes nothing until it is locked."""
    if path.is_file() or (path.suffix.lower() == ".csv" and not path.is_dir()):
        raise InputError(f"--out is {path}, a file. Make it a folder, which will hold people.csv.")
    with ExitStack() as stack:
        folder = PredictionFolder(path, stack)
        if folder.state.exists():
            folder.lock()
        yield folder
