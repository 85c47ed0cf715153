"""From one instant's boxes to people on the ground, by agreement between the views.

Every box proposes people. Each is fitted to the box that suits it best in every view, and the one with the
most evidence takes its boxes from the rest. Then the chosen ones trade boxes, and the weak are dropped.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import expit

from ...geometry import Camera, box_feet
from ...people import People
from .evidence import EarlierEvidence, ViewEvidence
from .measures import student
from .walls import Walls

NEEDED = 3.5  # the evidence at which a person is as likely as not
STRAYS = 0.4  # and more, for the stray boxes of the other views
WELL_COVERED = 3  # cameras that see a place
STATURE_SPREAD = 0.07  # as a share of the usual stature
CHILD = 1.5  # the cost of being much shorter than that
NEAREST = 0.15  # statures between two people
CROWDING = 4.0  # the evidence against standing where somebody else does
PERSONAL_SPACE = 0.2  # statures over which that fades
SEEDS_PER_BOX = 3
SEED_SCORE = 0.5  # the score from which a box proposes people
HOPELESS = -5.0  # evidence from its own box below which a place is not tried in the other views
ROUNDS = 2
DAMPING = 4.0  # per square metre
NO_BOX = -1
NOBODY = np.empty((0, 2))


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedPeople(People):
    """Their scores run from 0.5 to 1.

    Attributes:
        statures: (N,) metres.
        matches: (N, V) indices of their boxes in each of the `views` that had a picture, or `NO_BOX`.
    """

    statures: np.ndarray
    matches: np.ndarray
    views: tuple[str, ...] = ()


def fuse(
    cameras: Sequence[Camera],
    boxes: Mapping[str, np.ndarray],
    stature: float,
    earlier: np.ndarray = NOBODY,
    interval: float = np.inf,
    walls: Walls | None = None,
) -> MatchedPeople:
    """Finds people of about that stature, in metres.

    Args:
        boxes: (M, 5) left, top, right, bottom and score, for each camera that has a picture.
        earlier: (N, 2) positions that were found `interval` seconds ago.
        walls: By default there are none.
    """
    present, walls = [camera for camera in cameras if camera.name in boxes], walls or Walls()
    strictness = _strictness(present, boxes, walls)
    views = [ViewEvidence(camera, boxes[camera.name], strictness, walls) for camera in present]
    search = _Search(views, EarlierEvidence(earlier, interval, strictness), stature, strictness)
    candidates, people = search.propose(), np.empty((0, 3))
    matches = np.empty((0, len(views) + 1), int)
    for _ in range(ROUNDS):
        people, matches, evidence = search.settle(search.add(people, matches, candidates))
    names = tuple(view.camera.name for view in views)
    return MatchedPeople(
        people[:, :2], expit(evidence / 2), statures=people[:, 2], matches=matches[:, :-1], views=names
    )


def _strictness(cameras: Sequence[Camera], boxes: Mapping[str, np.ndarray], walls: Walls) -> float:
    """The weight of all that guards against ghosts: 0 where views do not overlap, and up to 1.

    Where they overlap, real people have evidence to spare, and left-over boxes add up to ghosts. A lone view
    of a crowd has only its doubtful boxes to go by.
    """
    seeds = ((each, boxes[each.name][boxes[each.name][:, 4] > SEED_SCORE]) for each in cameras)
    feet = np.vstack([NOBODY, *(camera.to_plane(box_feet(own)) for camera, own in seeds)])
    if not len(feet):
        return 0.0
    views = np.sum([each.project_plane(feet)[1] & ~walls.hide(each, feet) for each in cameras], 0)
    return min(float(np.log(views.clip(1).mean()) / np.log(WELL_COVERED)), 1.0)


class _Search:
    """`matches` are (N, views + 1) indices of each person's boxes, and last of their earlier position.

    `evidence` is (N,), net of what is needed.
    """

    def __init__(
        self, views: Sequence[ViewEvidence], earlier: EarlierEvidence, stature: float, strictness: float
    ) -> None:
        self.views, self.earlier, self.stature, self.strictness = views, earlier, stature, strictness

    def propose(self) -> np.ndarray:
        """(N, 3) candidates: the best few places for each box."""
        candidates = [np.empty((0, 3))]
        for view in self.views:
            (own,) = np.nonzero(view.boxes[:, 4] > SEED_SCORE)
            seeds = view.seeds(self.stature)[own]
            flat, owners = seeds.reshape(-1, 3), own.repeat(seeds.shape[1])
            evidence = view.weigh(flat)[0][np.arange(len(flat)), owners]
            plausible = evidence > HOPELESS
            for other in self.views:
                if other is not view:
                    evidence[plausible] += np.column_stack(other.weigh(flat[plausible])).max(1)
            best = np.argsort(-evidence.reshape(seeds.shape[:2]), 1)[:, :SEEDS_PER_BOX]
            candidates.append(np.take_along_axis(seeds, best[..., None], 1).reshape(-1, 3))
        people = np.concatenate(candidates)
        return people[np.isfinite(people).all(1)]

    def add(self, people: np.ndarray, taken: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """`people`, whose matches are `taken`, and every candidate that the other boxes confirm."""
        candidates, matches, evidence = self._refine(candidates, taken)
        while True:
            apart = np.linalg.norm(candidates[:, None, :2] - people[:, :2], axis=-1) > NEAREST * self.stature
            alive = (evidence > 0) & apart.all(1)
            if not alive.any():
                return people
            candidates, matches, evidence = candidates[alive], matches[alive], evidence[alive]
            best = evidence.argmax()
            people, taken = np.vstack([people, candidates[best]]), np.vstack([taken, matches[best]])
            displaced = ((matches == matches[best]) & (matches != NO_BOX)).any(1)
            candidates[displaced], matches[displaced], evidence[displaced] = self._refine(
                candidates[displaced], taken
            )

    def settle(self, people: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Shares out each view's boxes, and drops whoever is then too weak."""
        while True:
            people = self._fit(people, self._match(people)[0])
            matches, evidence = self._match(people)
            evidence -= self._crowding(people[:, :2], evidence)
            if (evidence > 0).all():
                return people, matches, evidence
            people = np.delete(people, evidence.argmin(), 0)

    def _refine(self, people: np.ndarray, taken: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        for _ in range(2):
            people = self._fit(people, self._match(people, taken)[0])
        return people, *self._match(people, taken)

    def _match(self, people: np.ndarray, taken: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Matches and evidence. With `taken`, each picks freely from the other boxes; without, one to one."""
        matches = np.full((len(people), len(self.views) + 1), NO_BOX)
        evidence = -NEEDED - self.strictness * STRAYS - student(self._stature_residuals(people), CHILD)[0]
        weighed = [*(view.weigh(people) for view in self.views), self.earlier.weigh(people)]
        for index, (matched, missed) in enumerate(weighed):
            gains = (matched - missed[:, None]).clip(0)
            evidence += missed
            if not gains.size:
                continue
            if taken is None:
                rows, columns = linear_sum_assignment(gains, maximize=True)
            else:
                gains[:, np.isin(np.arange(gains.shape[1]), taken[:, index])] = 0
                rows, columns = np.arange(len(people)), gains.argmax(1)
            matches[rows, index] = np.where(gains[rows, columns] > 0, columns, NO_BOX)
            evidence[rows] += gains[rows, columns]
        return matches, evidence

    def _fit(self, people: np.ndarray, matches: np.ndarray) -> np.ndarray:
        """Two damped Gauss-Newton steps towards the matched boxes and the usual stature."""
        spread = STATURE_SPREAD * self.stature
        for _ in range(2):
            residuals = self._stature_residuals(people)
            weight = student(residuals, CHILD)[1]
            stiffness, pull = np.tile(DAMPING * np.eye(3), (len(people), 1, 1)), np.zeros_like(people)
            stiffness[:, 2, 2] += weight / spread**2
            pull[:, 2] -= weight * residuals / spread
            for view, own in zip(self.views, matches.T[:-1], strict=True):
                if (seen := own != NO_BOX).any():
                    view_stiffness, view_pull = view.pull(people[seen], own[seen])
                    stiffness[seen] += view_stiffness
                    pull[seen] += view_pull
            people = people + np.linalg.solve(stiffness, pull[..., None])[..., 0]
        return people

    def _crowding(self, places: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """(N,) evidence against those who stand close to a likelier person, as they may be the same."""
        nearest = cdist(places, places).min(1, initial=np.inf, where=evidence > evidence[:, None])
        return self.strictness * CROWDING * np.exp(-0.5 * (nearest / (PERSONAL_SPACE * self.stature)) ** 2)

    def _stature_residuals(self, people: np.ndarray) -> np.ndarray:
        return (people[:, 2] / self.stature - 1) / STATURE_SPREAD
