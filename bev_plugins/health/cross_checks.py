"""When cameras are checked against each other, and which is to blame when they disagree."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from ..errors import InputError
from ..footage import Instant
from ..locating import Locator
from ..locating.locator import without
from .agreement import AMPLE, Agreement
from .camera import CameraHealth, Fault

CHECK_EVERY = 0.39  # seconds
SLOWEST = 16  # times as long, while the checks find nobody in a new place
AWAITED = 30.0  # seconds from their first evidence in which the checks are apt to reach a verdict
RETRY_AFTER = 20.0  # seconds until a camera that is left out is tried again
FIX = "Run `bev-plugins check` on the scene, correct it, and try again."


class CrossChecks:
    """Checks cost extra runs of the locator, so they stop once each camera has a verdict."""

    def __init__(self, locator: Locator, cameras: Mapping[str, CameraHealth]) -> None:
        self.locator, self.cameras = locator, cameras
        spots = locator.ground.spots()
        sees = {each.name: each.project_plane(spots)[1] for each in locator.cameras}
        self._neighbours = {a: {b for b in sees if b != a and (sees[a] & sees[b]).any()} for a in sees}
        self._pending: set[str] = set()  # cameras that are checked although they are trusted
        self._tallies: dict[str, Agreement] = defaultdict(Agreement)
        self._refused: dict[str, tuple[float, Fault | None]] = {}  # when, and with what view
        self._checked, self._waited, self._slowness, self._since = -np.inf, np.inf, 1, -np.inf
        self._began, self._occupied = np.inf, False

    def reopen(self, since: float) -> None:
        """Checks every camera again, because something may have gone wrong `since` that second."""
        self._pending, self._slowness, self._since = set(self.cameras), 1, since
        self._tallies.clear()

    def in_doubt(self, time: float) -> bool:
        """Whether cameras in use are being checked, on people who have lately appeared."""
        return 0 <= time - self._began < AWAITED

    def update(self, instant: Instant, looked: Collection[str], occupied: bool) -> None:
        """Takes every instant, with all its pictures, and whether it shows anyone."""
        self._waited += 1
        for name, camera in self.cameras.items():
            if camera.doubted and not camera.fault:  # what was said of its old view cannot confirm a new one
                self._tallies.pop(name, None)
        self._slowness, self._occupied = 1 if occupied > self._occupied else self._slowness, occupied
        patience = self._slowness * np.array([CHECK_EVERY, len(self.cameras) / 4])
        if ((abs(instant.time - self._checked), self._waited) < patience).any():
            return
        # A picture that may be frozen, or whose view is in doubt, is about to get a verdict of its own.
        live = {n: c for n in looked if not ((c := self.cameras[n]).picture_fault or c.stillness.is_stuck)}
        used = {name for name, camera in live.items() if not (camera.fault or camera.doubted)}
        retried = {name for name, camera in live.items() if self._may_return(name, camera, instant.time)}
        groups = [(used, set(filter(self._is_open, used)))]
        for name in sorted(retried):
            groups.append(((used if used & self._neighbours[name] else used | retried) | {name}, {name}))
        known = sum(map(len, self._tallies.values()))
        for group, names in groups:
            if tested := sorted(name for name in names if self._neighbours[name] & group):
                self._checked, self._waited = instant.time, 0
                shown = without(instant, instant.images.keys() - group)
                for name, checks in self.locator.cross_check(shown, tested).items():
                    self._tallies[name].add(checks, instant.time)
                    if name in used and len(checks.positions) + len(checks.excused):
                        self._began = min(self._began, instant.time)
        if not self._waited:
            learnt = sum(map(len, self._tallies.values())) > known
            self._slowness = 1 if learnt else min(2 * self._slowness, SLOWEST)
            self.decide(instant.time)
        sound = {name for name in instant.images.keys() & self.cameras if not self.cameras[name].fault}
        if not any(self._is_open(name) and self._neighbours[name] & sound for name in sound):
            self._began = np.inf

    def decide(self, time: float, final: bool = False) -> None:
        """Acts on the verdicts. Raises `InputError` if no camera is confirmed and none can be trusted."""
        verdicts = {name: tally.verdict(final) for name, tally in self._tallies.items()}
        wrong = [
            name for name, agrees in verdicts.items() if agrees is False and not self.cameras[name].fault
        ]
        if wrong:  # it spoils the others' tallies too
            worst = max(wrong, key=lambda n: (not self.cameras[n].trusted, self._tallies[n].contradicted))
            self._blame(worst, time, final)
            return
        for name, agrees in verdicts.items():
            if agrees:
                self.cameras[name].confirm()
                self._pending.discard(name)
            elif agrees is False:
                self._refused[name] = time, self.cameras[name].wrong_view
            if agrees is not None:
                del self._tallies[name]

    def _is_open(self, name: str) -> bool:
        return name in self._pending or not self.cameras[name].trusted

    def _blame(self, name: str, time: float, final: bool) -> None:
        tally, blamed = self._tallies[name], {name}
        others = {each for each in self._neighbours[name] if not self.cameras[each].fault}
        detail = (
            f"The other cameras confirm only {1 - tally.contradicted:.0%} of the people that '{name}' should "
            "share with them, so a source, a calibration or a time offset is wrong."
        )
        either = len(others) == 1 and not self.cameras[min(others)].trusted
        if either and len(tally) < AMPLE and not final:
            return
        if (either or final) and not any(camera.confirmed for camera in self.cameras.values()):
            fit = self.locator.fit(np.empty(0), final=True)
            detail += f" The fault may also lie with '{min(others)}'." if either else ""
            raise InputError(fit.misfit if fit and fit.hopeless else f"{detail} {FIX}")
        if either:
            blamed = others if self.cameras[name].trusted else blamed | others
        for each in blamed:
            camera = self.cameras[each]
            since = self._since if camera.changed_since is None else camera.changed_since
            camera.disagreement = Fault("mismatched", detail, since if camera.confirmed else -np.inf)
            self._refused[each] = time, camera.wrong_view
        self.reopen(self._since)

    def _may_return(self, name: str, camera: CameraHealth, time: float) -> bool:
        """One that has moved from its place must be put back, however well it agrees."""
        if not camera.fault or camera.has_left_its_place:
            return False
        then, view = self._refused.get(name, (-np.inf, None))
        return abs(time - then) >= RETRY_AFTER or view != camera.wrong_view
