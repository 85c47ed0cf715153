"""A calibration's camera matrix, its lens, and the size of the pictures that it was made for."""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from ...errors import InputError
from ..lenses import FisheyeLens, Lens, OpenCVLens
from .parameters import Parameter, find, fold, outermost
from .picture_size import Size

SHORTEST_SIDE, SHORTEST_UNNAMED_SIDE = 32, 100  # pixels; less is the size of a chessboard
SHORTEST_FOCAL = 20.0  # pixels; less is in millimetres, or in shares of the picture
OFF_CENTRE = 1.15  # no real principal point is this many times too far, or too near, along both axes
TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
MODEL_KEYS = ("distortionmodel", "lensmodel", "cameramodel", "model", "lens", "distortiontype", "type")
FISHEYE_FLAGS = ("fisheye", "fisheyemodel", "isfisheye")
FISHEYE_MODELS = ("fisheye", "opencvfisheye", "equidistant", "equi", "kannalabrandt", "kb4")
PINHOLE_MODELS = ("plumbbob", "rationalpolynomial", "radtan", "radialtangential", "brownconrady", "opencv")
OTHER_MODELS = ("omni", "mei", "ds", "doublesphere", "eucm", "fov", "equirectangular", "ftheta", "division")
LIKE_A_LENS = re.compile(
    r"(?<!un)dist(?!ance)|radial|tangential|kappa|barrel|lens(coef|param)"
    r"|^(p[1-4]|s[1-4]|xi)$|^(cam(era)?|lens)?kc?\d$"
)


def read_cam2img(parameters: Sequence[Parameter]) -> np.ndarray | None:
    """(3, 3), if there is one."""
    if source := find(parameters, "camera_matrix"):
        numbers = source.numbers()
    elif (source := find(parameters, "focal_length")) and (point := find(parameters, "principal_point")):
        numbers = np.append(np.broadcast_to(source.values, 2), point.values)
    else:
        return None
    if len(numbers) == 4:
        (fx, fy, cx, cy), skew = numbers, find(parameters, "skew")
        numbers = np.array([fx, skew.values[0] if skew else 0, cx, 0, fy, cy, 0, 0, 1])
    matrix = numbers.reshape(3, 3)
    if not matrix[:2, 2].any() and matrix[2, :2].any():
        if any(each.role == "rvec" for each in parameters):
            raise source.fault(
                "must read fx 0 cx 0 fy cy 0 0 1, and is transposed. Transpose it, and a rotation matrix "
                "too if they are MATLAB's"
            )
        matrix = matrix.T  # a 4 x 4 pose shows its own order
    if min(matrix[0, 0], matrix[1, 1]) <= 0 or not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1]):
        raise source.fault("must read fx 0 cx 0 fy cy 0 0 1, with fx, fy > 0. Correct it")
    if matrix[0, 0] < SHORTEST_FOCAL:
        raise source.fault(
            f"gives a focal length of {matrix[0, 0]:g}. Write it and the principal point in pixels, not in "
            "millimetres or shares of the picture"
        )
    return matrix


def read_lens(parameters: Sequence[Parameter], model: str | None) -> Lens:
    """`model` is the scene's word for it, which overrules the file's."""
    if model == "none":
        return OpenCVLens()
    fisheye = model == "fisheye" if model else _is_fisheye(parameters)
    terms, source = _separate_terms(parameters)
    if listed := find(parameters, "distortion_coefficients"):
        numbers = listed.numbers(*((4,) if fisheye else (2, 4, 5, 8, 12, 14)))
        if fisheye:
            return FisheyeLens(*numbers.tolist())
        if fisheye is None and len(numbers) == 4 and numbers.any():
            raise _two_lenses(listed)
        if numbers[8:].any():
            raise listed.fault(
                "has thin prism or tilt terms. Calibrate again with at most eight coefficients"
            )
        return OpenCVLens(**terms | dict(zip(TERMS, numbers.tolist(), strict=False)))
    _refuse_unread_lens(parameters)
    if fisheye:
        if not source or terms.get("p1") or terms.get("p2"):
            raise InputError(f"{parameters[0].path}: a fisheye needs k1, k2, k3 and k4, and no other terms.")
        return FisheyeLens(*(terms.get(term, 0.0) for term in ("k1", "k2", "k3", "k4")))
    if source and fisheye is None and terms.get("k4") and "k5" not in terms:
        raise _two_lenses(source)
    return OpenCVLens(**terms)


def _separate_terms(parameters: Sequence[Parameter]) -> tuple[dict[str, float], Parameter | None]:
    """Coefficients under their own keys, by name, and one of those keys."""
    groups = {"radial_distortion": ("k1", "k2", "k3"), "tangential_distortion": ("p1", "p2")}
    terms: dict[str, float] = {}
    source = None
    for role, names in (groups | {term: (term,) for term in TERMS}).items():
        if found := find(parameters, role):
            terms |= dict(zip(names, found.numbers().tolist(), strict=False))
            source = found
    return terms, source


def _two_lenses(source: Parameter) -> InputError:
    return source.fault(
        "belongs to four coefficients, which fit two lenses. Give the camera 'distortion_model: fisheye' if "
        "they are from cv2.fisheye, or 'distortion_model: plumb_bob' if they are k1 k2 p1 p2"
    )


def _is_shaped_like_a_lens(values: np.ndarray) -> bool:
    """Radial terms are small and mostly alternate in sign, and tangential ones are tiny."""
    if len(values) in (2, 3):
        return bool(-1 < values[0] < 0 < values[1] and np.abs(values).max() < 1)
    if len(values) not in (4, 5, 8, 12, 14) or not (values % 1).any():
        return False
    is_fisheye = len(values) == 4 and values.min() < 0 and np.linalg.norm(values) < 0.99  # no quaternion
    return bool(is_fisheye or (np.abs(values[:2]).max() < 50 and np.abs(values[2:4]).max() < 0.05))


def _series(term: Parameter) -> tuple[str, ...]:
    """What single numbers that belong together share: a key apart from its count, or a section `lens`."""
    *sections, key = term.keys or [""]
    return (*sections, "" if sections and "lens" in fold(sections[-1]) else re.sub(r"\d$", "", key))


def _refuse_unread_lens(parameters: Sequence[Parameter]) -> None:
    """Numbers of no known role whose key, or whose count and size, are those of a lens's coefficients."""
    unread = [each for each in parameters if not (each.role or each.by_axis)]
    series: dict[tuple[str, ...], list[float]] = {}
    for each in unread:
        if len(each.values) == 1:
            series.setdefault(_series(each), []).append(each.values[0])
    for each in unread:
        is_named = any(LIKE_A_LENS.search(fold(key)) for key in each.keys[-2:])
        has_numbers = each.values.any() if len(each.values) else re.search(r"\d[.,]\d", " ".join(each.words))
        terms = np.array(series[_series(each)]) if len(each.values) == 1 else each.values
        if "param" in each.name and len(terms) > 3 and terms[:3].min() > SHORTEST_FOCAL:  # as COLMAP's
            is_named, has_numbers = True, terms[terms < SHORTEST_FOCAL].any()
        if (is_named and has_numbers) or _is_shaped_like_a_lens(terms):
            raise each.fault(
                "is not read, and may be the lens. If it is, name it 'distortion_coefficients', in OpenCV's "
                "order. If the footage has no distortion, give the camera 'distortion_model: none'"
            )


def _is_fisheye(parameters: Sequence[Parameter]) -> bool | None:
    """None if the parameters do not say."""
    for flag in outermost([each for each in parameters if each.name in FISHEYE_FLAGS]):
        return fold(flag.words[0]) not in ("0", "false", "no")
    models = {fold("".join(each.words)): each for each in parameters if each.name in MODEL_KEYS}
    if models.keys() & FISHEYE_MODELS:
        return True
    for model, each in models.items():
        is_known = model in (*PINHOLE_MODELS, "pinhole", "none")
        if model in OTHER_MODELS or (each.name == "distortionmodel" and not is_known):
            raise each.fault("must be plumb_bob, rational_polynomial or fisheye. Calibrate with one of those")
    return False if models.keys() & {*PINHOLE_MODELS, "pinhole"} else None


def read_size(parameters: Sequence[Parameter], source: Parameter, point: np.ndarray | None) -> Size | None:
    """The (H, W) of the pictures that were calibrated, if the parameters say.

    Args:
        source: The camera's matrix. A bare `size`, `w` or `h` in another section is of something else.
        point: (2,) principal point, if known, which tells a width from a height.
    """
    parameters = [each for each in parameters if not _is_of_something_else(each, source)]
    both, width = find(parameters, "image_size"), find(parameters, "image_width")
    if both and not (width and both.is_loose("image_size")):
        named, sides = both, both.numbers()
    elif width and (height := find(parameters, "image_height")):
        named, sides = width, np.append(width.numbers(), height.numbers())
    elif width and not width.is_loose("image_width"):
        raise width.fault("has no 'image_height' beside it. Add it")
    else:
        return None
    if sides.min() < SHORTEST_SIDE:
        raise named.fault("must be the images' size in pixels. Correct it")
    if named is both and point is not None:
        sides = min(sides, sides[::-1], key=lambda order: np.abs(order - 2 * point).sum())
    return round(sides[1]), round(sides[0])


def _is_of_something_else(parameter: Parameter, source: Parameter) -> bool:
    if parameter.role not in ("image_size", "image_width", "image_height"):
        return False
    section = parameter.keys[:-1]
    is_apart = len(parameter.name) <= len("shape") and source.keys[: len(section)] != section
    return parameter.is_loose(parameter.role) and (is_apart or parameter.values.min() < SHORTEST_UNNAMED_SIDE)


def refuse_unread_size(parameters: Sequence[Parameter], point: np.ndarray | None, size: Size) -> None:
    """Two whole numbers that are about twice the (2,) principal point, and not the footage's (H, W)."""
    unread = [
        each
        for each in parameters
        if (each.role or "image_").startswith("image_")
        and 1 <= len(each.values) <= 3
        and each.values[:2].min() >= SHORTEST_UNNAMED_SIDE
        and not (each.values % 1).any()
        and not (each.by_axis or re.fullmatch("(f|fl|c|pp?|t|focal.*|principal.*)[xyz]", each.name))
    ][:200]
    pairs = [(each, each.values[:2][::order]) for each in unread if len(each.values) > 1 for order in (1, -1)]
    pairs += [
        (one, np.append(one.values, other.values))
        for one, other in permutations([each for each in unread if len(each.values) == 1], 2)
        if one.keys[:-1] == other.keys[:-1]
    ]
    if point is None:
        pairs = [(each, sides) for each, sides in pairs if 1 < sides[0] / sides[1] < 2.5]
    else:
        pairs = [(each, sides) for each, sides in pairs if (np.abs(2 * point / sides - 1) < 0.2).all()]
    if pairs and not any(tuple(sides[::-1]) == size for _, sides in pairs):
        named, (width, height) = pairs[0]
        raise named.fault(
            f"is not read, and may say that the calibration is for {width:.0f} x {height:.0f} images. Give "
            f"the camera 'calibrated_size: [{width:.0f}, {height:.0f}]' if it does, and else the footage's "
            "size"
        )


def is_off_centre(point: np.ndarray, size: Size) -> bool:
    """A (2,) principal point lies near the middle of the images that were calibrated."""
    ratios = 2 * point / size[::-1]
    return bool(ratios.min() > OFF_CENTRE or ratios.max() < 1 / OFF_CENTRE or np.abs(ratios - 1).max() > 0.6)
