"""A calibration file as nested dicts, lists and values. The content tells the format.

cv2.FileStorage is not used for OpenCV's own files, because it never returns from some damaged base64 ones.
"""

import json
import re
import tomllib
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
import yaml

from ...errors import InputError
from ...files import read_text

LARGEST_FILE = 1_000_000  # bytes
NUMPY_STARTS = (b"\x93NUMPY", b"PK\x03\x04")
OTHER_BINARY_STARTS = (b"\x80", b"MATLAB ", b"\x89", b"\xff\xd8")  # pickle, .mat, HDF5 or PNG, JPEG
ROW_OF_NUMBERS = re.compile(r"[][(\s]*[-+]?\.?\d[][()\s\d.,;eE+-]*|[][(),;\s]+")
TOML_START = re.compile(r"""\[\[?[\w."' -]+\]\]?\s*(#|$)|[\w."'-]+\s*=""")


def read_tree(path: Path) -> Any:
    """A file of nothing but numbers gives one string."""
    if path.is_file():
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(
                f"{path} is over {LARGEST_FILE // 10**6} MB, so it is no calibration. Check the path."
            )
        with path.open("rb") as file:
            start = file.read(8)
            if start.startswith(NUMPY_STARTS):
                file.seek(0)
                return _numpy_tree(path, file)
        if start.startswith(OTHER_BINARY_STARTS):
            raise InputError(f"{path} is in a binary format that is not read. Save its values as JSON.")
    text = re.sub(r"(?m)^[ \t]*// .*", "", read_text(path)).strip()
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith(("#", "%"))]
    numeric = [bool(ROW_OF_NUMBERS.fullmatch(line)) for line in lines]
    titles = numeric.index(True) if any(numeric) else len(lines)
    if all(numeric[titles:]) and not re.search("[:=<{]", "".join(lines[:titles])):
        words = set(re.findall("[a-z]+", " ".join(lines[:titles]).lower()))
        if {"u", "v", "x", "y"} <= words and len(lines[titles:]) > 3:  # a homography's title may name them
            raise InputError(f"{path} holds point pairs. Give it as 'points', in place of 'calibration'.")
        return "\n".join(lines[titles:])
    kind = (
        "TOML" if TOML_START.match(lines[0]) else {"<": "XML", "{": "JSON", "[": "JSON"}.get(text[0], "YAML")
    )
    try:
        if kind == "XML":
            return _xml_tree(ElementTree.fromstring(text))
        if kind == "TOML":
            return tomllib.loads(text)
        return _json_tree(text) if kind == "JSON" else _yaml_tree(text)
    except (ElementTree.ParseError, ValueError, LookupError, yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path} is not valid {kind} ({cause}). Correct it. Calibrations are read from XML, YAML, JSON, "
            "TOML, NumPy's files, or a bare matrix."
        ) from None


def _json_tree(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        try:  # YAML in braces, or a printed Python dict
            return _yaml_tree(text)
        except yaml.YAMLError:
            raise error from None


def _yaml_tree(text: str) -> Any:
    """BaseLoader builds only strings, lists and dicts, and passes over tags like !!opencv-matrix."""
    return yaml.load(re.sub(r"(?m)^%YAML.*|^---\s*\Z", "", text), yaml.BaseLoader)


def _xml_tree(node: ElementTree.Element) -> Any:
    """As the same file would be in JSON. Attributes count as children, and a repeated tag is a list."""
    children: dict[str, list[Any]] = {key: [value] for key, value in node.attrib.items()}
    for child in node:
        children.setdefault(child.tag, []).append(_xml_tree(child))
    items = children.pop("_", [])  # OpenCV's lists
    if (node.text or "").strip() or items:
        children["data"] = [node.text, *items]
    return children


def _numpy_tree(path: Path, file: BinaryIO) -> Any:
    try:
        stored = np.load(file, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return stored.tolist()
        with stored:
            if sum(each.file_size for each in stored.zip.infolist()) > LARGEST_FILE:
                raise ValueError("its arrays are too large")
            return {key: np.asarray(stored[key]).tolist() for key in stored}
    except (
        ValueError,
        OSError,
        EOFError,
        RuntimeError,
        MemoryError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} holds no plain NumPy arrays ({cause}). Save its values as JSON.") from None
