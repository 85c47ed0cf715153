"""The named values of calibration files, and the role that each one's key and shape give it."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from .formats import LARGEST_FILE, read_tree

BASE64_HEADER_BYTES = 24
BASE64_TYPES = {"MWQg": "<f8", "MWYg": "<f4"}  # the header starts "1d " or "1f "
UNNAMED = ("", "matrix", "mat", "m")  # such a key leaves the role to its parent, or to the shape


class Role(NamedTuple):
    """Spellings are regular expressions, in lower case and without punctuation. Its name is one too."""

    counts: tuple[int, ...]  # of numbers
    spellings: str  # have the role whatever they hold; with none, its name is loose too
    loose: str = ""  # have it only with the right count, and give way to the others


CAM, WORLD, LINK = "(camera|cam|c)", "(world|w)", "(to|2|from|t)?"
COEFFICIENTS = "coef+(icient)?s?"
BY_AXIS = ("focal_length", "principal_point", "rvec", "quaternion", "tvec", "centre")
ROLES = {
    "camera_matrix": Role(
        (9, 4),
        "k|mtx|intrinsics?|intrinsicmatrix|cameramat|cammatrix|cameraintrinsics",
        "intrinsicsmatrix|cameraintrinsic(matrix)?|calibrationmatrix|kmat(rix)?|camk|cam2img|intr",
    ),
    "focal_length": Role((1, 2), "", "f|fl|fc|focal(length)?s?"),
    "principal_point": Role((2,), "", "c|pp|cc|principal(point)?|princpt|cent(er|re)"),
    "skew": Role((1,), "", "skew"),
    "distortion_coefficients": Role(
        (4, 5, 8, 12, 14),
        "d|dist|distcoeff?s?|distcoefficients|distortion|distortioncoeffs",
        f"(lens|camera)?dist(ortion)?s?({COEFFICIENTS}|param(eter)?s|vector|matrix)?|disccoef|kc|coef+s|lens",
    ),
    "radial_distortion": Role((1, 2, 3), "", f"k|radial(dist(ortion)?)?({COEFFICIENTS})?"),
    "tangential_distortion": Role((2,), "", f"p|tangential(dist(ortion)?)?({COEFFICIENTS})?"),
    **{
        term: Role((1,), "", f"(dist(ortion)?)?{term}")
        for term in ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
    },
    "rvec": Role((3, 9), "r|rotation|rotationvector|rotationmatrix|rot|rmat", "orientation|rotvec|camr"),
    "quaternion": Role(
        (4,), "", "q|qvec|(rotation|orientation)?quat(ernion)?(xyzw|wxyz)?|rot(ation)?|orientation"
    ),
    "tvec": Role((3,), "t|translation|translationvector|trans", "translationmatrix|camt"),
    "centre": Role((3,), "", "c|(cam(era)?)?(cent(er|re)|pos(ition)?|location)"),
    "pose": Role(
        (12, 16),
        "cam(era)?pose|extrinsics?(matrix)?|transform(ation)?matrix",
        f"t|rt|extr|transform(ation)?|cameraextrinsics?|t?({CAM}{LINK}{WORLD}|{WORLD}{LINK}{CAM})(matrix)?",
    ),
    "projection_matrix": Role(
        (12, 16), "cameraprojection", "p|proj(ection)?(mat(rix)?)?|camera(projection)?matrix|world2img"
    ),
    "homography": Role((9,), "homographymatrix", "h|(ground(plane)?)?homography"),
    "image_width": Role((1,), "width|imgwidth", "w|(frame|im|video|resolution)width|(img|image)w|cols"),
    "image_height": Role((1,), "height|imgheight", "h|(frame|im|video|resolution)height|(img|image)h|rows"),
    "image_size": Role(
        (2,), "imgsize|resolution|dim", "(frame|im|video)?size|(image|img|frame)?(shape|res(olution)?)"
    ),
    "kappa1": Role((1,), "kappa1"),
}


@dataclass(frozen=True)
class Parameter:
    """A key of a file, and all the words under it, row after row.

    Attributes:
        key: As the file spells it.
        keys: Those that lead to it, from the top of the file. The last one gives its role.
        rank: Of two in one file with the same role, the lower is read. At first it is the depth.
        by_axis: Whether it was gathered from keys for x, y, z and w.
    """

    path: Path
    key: str
    keys: tuple[str, ...]
    words: tuple[str, ...]
    rank: int
    by_axis: bool = False

    @cached_property
    def name(self) -> str:
        """Its own key, whatever the letter case and punctuation. A bare `matrix` takes its parent's."""
        parent, own = map(fold, ("", "", *self.keys)[-2:])
        return parent if own in UNNAMED and any(_is_spelt(parent, role) for role in ROLES) else own

    @cached_property
    def values(self) -> np.ndarray:
        """Its numbers. Empty unless it holds nothing but finite numbers."""
        try:
            if dtype := BASE64_TYPES.get(self.words[0][:4]):
                values = np.frombuffer(base64.b64decode("".join(self.words))[BASE64_HEADER_BYTES:], dtype)
            else:
                values = np.array(self.words, dtype=np.float64)
        except ValueError:
            return np.empty(0)
        return values.astype(np.float64) if (np.abs(values) < 1e15).all() else np.empty(0)

    @cached_property
    def role(self) -> str | None:
        if self.name in UNNAMED:
            return _role_of_shape(self.values)
        spelt = [role for role in ROLES if _is_spelt(self.name, role)]
        spelt = [role for role in spelt if role in BY_AXIS or not self.by_axis]
        fitting = [role for role in spelt if len(self.values) in ROLES[role].counts]
        return next(iter(fitting or [role for role in spelt if not self.is_loose(role)]), None)

    def is_loose(self, role: str) -> bool:
        spellings = ROLES[role].spellings
        return self.by_axis or not (spellings and re.fullmatch(f"{fold(role)}|{spellings}", self.name))

    def numbers(self, *counts: int) -> np.ndarray:
        """Its numbers, of which there must be one of `counts`: by default, those of its role."""
        counts = counts or ROLES[str(self.role)].counts
        if len(self.values) not in counts:
            found = f", and holds {len(self.values)}" if len(self.values) else " like 1.5"
            raise self.fault(f"must hold {' or '.join(map(str, counts))} numbers{found}. Correct it")
        return self.values

    def fault(self, what: str) -> InputError:
        return InputError(f"{self.path}: {repr(self.key[:40]) if self.key else 'the matrix'} {what}.")


def fold(word: str) -> str:
    """Without letter case and punctuation."""
    return re.sub(r"[\W_]", "", word.lower())


def is_rotation(matrix: np.ndarray) -> bool:
    """Or a reflection, to a few digits."""
    return np.allclose(matrix @ matrix.T, np.eye(3), atol=0.02)


def outermost(parameters: Sequence[Parameter]) -> list[Parameter]:
    """Those of the lowest rank in each file."""
    lowest = {each.path: each.rank for each in sorted(parameters, key=lambda each: -each.rank)}
    return [each for each in parameters if each.rank == lowest[each.path]]


def find_all(parameters: Sequence[Parameter], role: str) -> list[Parameter]:
    """The outermost with that role. Its own name counts first, then other spellings, then loose ones."""
    found = [each for each in parameters if each.role == role]
    found = [each for each in found if not each.is_loose(role)] or found
    exact = {each.path for each in found if each.name == fold(role)}
    return outermost([each for each in found if each.name == fold(role) or each.path not in exact])


def find(
    parameters: Sequence[Parameter],
    role: str,
    meaning: Callable[[Parameter], np.ndarray] = Parameter.numbers,
    tolerance: float = 0.0,
) -> Parameter | None:
    """The one with that role. Two are refused if their `meaning` differs."""
    found = find_all(parameters, role)
    for other in found[1:]:
        one, two = meaning(found[0]), meaning(other)
        if one.shape != two.shape or np.abs(one - two).max() > tolerance:
            raise other.fault(f"differs from '{found[0].key[:40]}' in {found[0].path.name}. Keep one")
    return found[0] if found else None


def files_of(parameters: Sequence[Parameter]) -> str:
    return " and ".join(dict.fromkeys(str(each.path) for each in parameters))


def read_parameters(paths: Sequence[Path]) -> list[Parameter]:
    """Every key that holds numbers or words, however deep it lies."""
    parameters = []
    for path in paths:
        words: dict[tuple[str, ...], list[str]] = {}
        room = LARGEST_FILE
        try:
            for keys, text in _leaves(read_tree(path)):
                if (room := room - len(text) - 1) < 0:  # YAML's aliases can make a small file endless
                    raise RecursionError
                words.setdefault(keys, []).extend(_split(text))
        except RecursionError:
            raise InputError(f"{path} has too many values for a calibration. Check the path.") from None
        found = [Parameter(path, "".join(k[-1:]), k, tuple(v), len(k)) for k, v in words.items() if v]
        if not found:
            raise InputError(f"{path} holds no named values, and no matrix. Check the path.")
        if not found[0].keys:
            found[0].numbers(9, 12, 16)
        parameters += found
    return parameters


def with_vectors(parameters: Sequence[Parameter]) -> list[Parameter]:
    """Adds a vector for each set of keys like `tx, ty, tz`, or like `x, y, z` under `position`."""
    groups: dict[tuple[Path, tuple[str, ...]], dict[str, Parameter]] = {}
    for each in parameters:
        if each.name.endswith(tuple("xyzw")) and len(each.values) == 1:
            stem = [each.keys[-1].rstrip("_")[:-1].rstrip("_")] if each.name[:-1] else []
            groups.setdefault((each.path, (*each.keys[:-1], *stem)), {})[each.name[-1]] = each
    vectors = []
    for (_, keys), group in groups.items():
        if keys and len(group) > 1 and group.keys() == set(axes := "xyzw"[: len(group)]):
            words = tuple(group[axis].words[0] for axis in axes)
            vectors.append(replace(group["x"], key=keys[-1], keys=keys, words=words, by_axis=True))
    return [*parameters, *vectors]


def _is_spelt(name: str, role: str) -> bool:
    return bool(name and re.fullmatch("|".join((fold(role), *ROLES[role][1:])), name))


def _role_of_shape(values: np.ndarray) -> str | None:
    if len(values) == 9:
        if np.allclose(values[[3, 6, 7, 8]], [0, 0, 0, 1]):
            return "camera_matrix"
        return "rvec" if is_rotation(values.reshape(3, 3)) else "homography"
    return "pose" if len(values) in (12, 16) else None


def _split(text: str) -> list[str]:
    """A lone comma between digits stays, to be refused: it may be a decimal mark."""
    if size := re.fullmatch(r"(\d+) ?[x\N{MULTIPLICATION SIGN}] ?(\d+)", text):
        return list(size.groups())
    comma = "," if re.search(r"\.|,[-\d]*,", text) else r",\s"
    return re.sub(rf"\$base64\$|[][();]|{comma}", " ", text).split()


def _leaves(tree: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """The keys that lead to each node, and its text. Records in a list get keys like 'cameras[2]'."""
    if isinstance(tree, dict):
        if tree.keys() == {"name", "value"} and isinstance(tree["name"], str):
            tree = {tree["name"]: tree["value"]}
        elif keys:  # an OpenCV matrix is just its data
            tree = [value for key, value in tree.items() if fold(str(key)) in ("data", "value")] or tree
    yield keys, "" if isinstance(tree, dict | list | None) else str(tree)
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from _leaves(value, (*keys, str(key)))
    elif isinstance(tree, list):
        are_records = sum(isinstance(each, dict) and each.keys() != {"data"} for each in tree) > 1
        for index, value in enumerate(tree):
            yield from _leaves(value, (*keys[:-1], f"{''.join(keys[-1:])}[{index}]") if are_records else keys)
