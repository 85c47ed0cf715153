"""From when each camera has pictures, to its events."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from .events import CameraEvent, log_event

MOST_CHANGES, WINDOW = 5, 300.0  # so many losses or sizes in so many seconds make a camera unsteady
STEADY = 60.0  # seconds that it must then last


class Recent:
    """The times of a camera's latest changes of one kind."""

    def __init__(self) -> None:
        self.times: deque[float] = deque(maxlen=MOST_CHANGES)

    def are_many(self, time: float) -> bool:
        return len(self.times) == MOST_CHANGES and time - self.times[0] < WINDOW


@dataclass
class _State:
    is_missing: bool = False
    since: float = 0.0  # when `is_missing` last changed
    told: str = ""  # "lost" or "ended", until it is told as recovered
    is_unsteady: bool = False
    untold: int = 0  # losses since it became unsteady
    losses: Recent = field(default_factory=Recent)


class Changes:
    """Logs each event, and keeps it until it is taken. Saying the same again changes nothing.

    A camera that keeps dropping out, each time for at most `brief` seconds, stays lost until it is steady.

    Attributes:
        known_until: Changes up to this second were told by an earlier run.
    """

    def __init__(self, brief: float, known_until: float = -1.0) -> None:
        self.known_until, self._brief = known_until, brief
        self._states: dict[str, _State] = defaultdict(_State)
        self._events: list[CameraEvent] = []

    def missing(self, time: float, name: str, cause: str, event: str = "lost") -> None:
        state = self._states[name]
        if not state.is_missing:
            state.is_missing, state.since = True, time
            state.untold += bool(state.told)
        if state.told != event:
            state.losses.times.append(time)
            state.told, state.is_unsteady = event, event == "lost" and state.losses.are_many(time)
            note = f" It keeps dropping out, so it counts as lost until it lasts {STEADY:g} s."
            self.tell(time, name, event, cause + note * state.is_unsteady)

    def present(self, time: float, name: str) -> bool:
        """Returns whether it now counts as recovered, or was never lost."""
        state = self._states[name]
        if not state.told:
            return True
        if state.is_missing:
            if time - state.since > self._brief:
                state.is_unsteady = False
                state.losses.times.clear()
            state.is_missing, state.since = False, time
        if not state.is_unsteady or time - state.since >= STEADY:
            note = f" It had dropped out {state.untold} more times." * bool(state.untold)
            state.told, state.untold = "", 0
            self.tell(time, name, "recovered", f"Its pictures are back.{note}")
        return not state.told

    def tell(self, time: float, name: str, event: str, detail: str) -> None:
        if time > self.known_until:
            self._events.append(log_event(CameraEvent(time, name, event, detail)))

    def take(self) -> tuple[CameraEvent, ...]:
        """The events since the last call, in order of time."""
        events, self._events = self._events, []
        return tuple(sorted(events, key=lambda event: event.time))
