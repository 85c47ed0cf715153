"""One camera's parameters, from files that may hold several.

A camera may be a section (`left: {K: ...}`), a record in a list (`{name: left, K: ...}`), a key under each
parameter (`K: {left: ...}`), a prefix or suffix of its keys (`K_left`), or a place in each parameter's list.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from ...errors import InputError
from .parameters import ROLES, Parameter, files_of, find_all, fold, with_vectors

# The roles of which a camera has one, so that two of them show two cameras.
DEFINING = (
    *("camera_matrix", "focal_length", "rvec", "quaternion", "tvec", "centre"),
    *("pose", "projection_matrix", "homography", "kappa1"),
)
NAME_KEYS = re.compile(r"(cam(era)?|sensor|img|image|file)?(name|id|label|serial)s?|filepath")
OWN = 100  # ranks by which a camera's own values come before those that all share
MOST_LISTED = 8


def choose_camera(parameters: Sequence[Parameter], name: str, stated: str | None) -> list[Parameter]:
    """Those of the camera that the files call `stated`, or else `name`, and those that all cameras share."""
    wanted = stated or name
    parameters = with_vectors(_without_affixes(_from_parallel_lists(parameters), wanted))
    cameras = _cameras(parameters)
    chosen = _matching(cameras, wanted, by_index=stated is not None)
    if not chosen and (stated or _differ(parameters)):
        texts = {fold(text) for each in parameters for text in (*each.keys, " ".join(each.words[:9]))}
        if not cameras and fold(wanted) in texts:
            return parameters
        names = list(dict.fromkeys(names[0] for names in cameras.values()))
        listed = ", ".join(names[:MOST_LISTED])[:200] + ", ..." * (len(names) > MOST_LISTED)
        raise InputError(
            f"{files_of(parameters)}: there is no camera '{wanted}'"
            + (f", only {listed}. Give camera '{name}' one of those as" if names else ". Remove")
            + " its 'calibration_name'."
        )
    others = cameras.keys() - chosen if chosen else set()
    return [
        replace(each, keys=tuple(key for key in each.keys if key not in chosen), rank=each.rank - OWN)
        if chosen.intersection(each.keys)
        else each
        for each in parameters
        if others.isdisjoint(each.keys)
    ]


def _from_parallel_lists(parameters: Sequence[Parameter]) -> list[Parameter]:
    """`K: [K0, K1]` and the lists beside it become a record for each camera."""
    counts = {
        (each.path, each.keys[:-1]): len(each.values) // 9
        for each in parameters
        if each.role == "camera_matrix" and len(each.values) > 9 and not len(each.values) % 9
    }
    records = []
    for each in parameters:
        count = counts.get((each.path, each.keys[:-1]), 1)
        length, rest = divmod(len(each.words), count)
        parts = [
            replace(
                each,
                keys=(*each.keys[:-1], f"[{n}]", *each.keys[-1:]),
                words=each.words[n * length :][:length],
            )
            for n in range(count if length and not rest and count > 1 else 0)
        ]
        role = parts[0].role if parts else None
        is_list = length in ROLES[role].counts if role else parts and NAME_KEYS.fullmatch(each.name)
        records += parts if is_list else [each]
    return records


def _splits(parameter: Parameter) -> Iterator[tuple[str, Parameter]]:
    """Each way to read its key as an affix, and a key that has a role. The longest such key is first."""
    *parents, key = parameter.keys or [""]
    cuts = [cut.span() for cut in re.finditer(r"[\W_]+|(?<=[a-zA-Z])(?=\d)|(?<=[a-z])(?=[A-Z])", key[:80])]
    halves = [(key[:start], key[end:]) for start, end in cuts]
    options = [(stem, affix, parents) for one, two in halves for stem, affix in ((one, two), (two, one))]
    if parents:
        options.append((parents[-1], key, parents[:-1]))
    for stem, affix, above in sorted(options, key=lambda option: -len(option[0])):
        split = replace(parameter, keys=(*above, affix, stem), rank=parameter.rank + 1)
        if affix and fold(stem):
            yield affix, split


def _without_affixes(parameters: Sequence[Parameter], wanted: str) -> list[Parameter]:
    """`K_left` becomes `K` in the section `left`. Beside a plain `K`, a `K_new` is no other camera's."""
    missing = set(DEFINING) - {each.role for each in parameters}
    splits = [list(_splits(each)) if each.role is None else [] for each in parameters]
    affixes = {fold(wanted)}
    for options in splits:
        for affix, split in options:
            count = len(split.values)
            if split.name == "fx" and {"camera_matrix", "focal_length"} <= missing:
                affixes.add(fold(affix))
            # Of any two frames, such as a camera and its IMU, a 4 x 4 may be called T_this_that.
            if split.role in missing and count > 2 and count in ROLES[split.role].counts:
                affixes |= set() if (split.name, split.role) == ("t", "pose") else {fold(affix)}
                break
    return [
        next((split for affix, split in options if fold(affix) in affixes), each)
        for each, options in zip(parameters, splits, strict=True)
    ]


def _rivals(parameters: Sequence[Parameter]) -> Iterator[list[Parameter]]:
    """Parameters of one file that have one defining role, in different sections."""
    for role in DEFINING:
        found = find_all(parameters, role)
        for path in dict.fromkeys(each.path for each in found):
            group = [each for each in found if each.path == path]
            if len({each.keys[:-1] for each in group}) > 1:
                yield group


def _differ(parameters: Sequence[Parameter]) -> bool:
    return any(len({each.words for each in group}) > 1 for group in _rivals(parameters))


def _cameras(parameters: Sequence[Parameter]) -> dict[str, list[str]]:
    """The key of each camera's section, and the camera's names, the likeliest first."""
    cameras: dict[str, list[str]] = {}
    for group in _rivals(parameters):
        levels = zip(*(each.keys for each in group), strict=False)
        cameras |= {key: [] for key in next((keys for keys in levels if len(set(keys)) > 1), ())}
    named = [each for each in parameters if len(each.keys) > 1 and NAME_KEYS.fullmatch(each.name)]
    for each in sorted(named, key=lambda each: "name" not in each.name):
        if each.keys[-2] in cameras:
            text = " ".join(each.words)
            path = PurePosixPath(text)
            cameras[each.keys[-2]] += [path.stem, text] if path.suffix[1:2].isalpha() else [text]
    return {key: [*names, re.sub(r".*\[(\d+)\]$", r"\1", key)] for key, names in cameras.items()}


def _matching(cameras: dict[str, list[str]], wanted: str, by_index: bool) -> set[str]:
    """A place in a list counts only on request, since a camera named 1 may be the first or the second."""
    for spelling in (str, fold):
        for own_names in (True, False):
            found = {
                key
                for key, names in cameras.items()
                for name in (names[:-1] if own_names else names[-1:] * (by_index or names[-1] == key))
                if spelling(unicodedata.normalize("NFC", name)) == spelling(wanted) != ""
            }
            if found:  # another file may call the same camera by its section
                return found | {key for key in cameras if key == wanted and len(cameras[key]) == 1}
    return set()
