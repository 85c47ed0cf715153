"""Writes a rendered scene as Wildtrack lays out its files."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ..files import write_text
from ..geometry import Camera, Lattice, OpenCVLens, label_boxes
from ..images import write_image
from .crowd import Crowd
from .renderer import Renderer

FORMAT_VERSION = 1
CENTIMETRES_PER_METRE = 100
MOST_THREADS = 4


def write_wildtrack_layout(
    root: Path,
    renderer: Renderer,
    crowds: Sequence[Crowd],
    fps: float,
    first_test_frame: int,
    suffix: str = ".png",
) -> None:
    """Writes images, annotations and calibrations, then `site.json`, which marks the folder as whole.

    Only `site.json` holds a camera with a Tsai lens, as Wildtrack's XML cannot.
    """

    def write_frame(crowd: Crowd) -> None:
        for number, image in enumerate(renderer.render(crowd), start=1):
            write_image(root / "Image_subsets" / f"C{number}" / f"{crowd.frame:08d}{suffix}", image)
        people = _annotations(renderer, crowd)
        write_text(root / "annotations_positions" / f"{crowd.frame:08d}.json", json.dumps(people))

    (root / "site.json").unlink(missing_ok=True)
    with ThreadPoolExecutor(min(MOST_THREADS, max(1, cv2.getNumThreads()))) as pool:
        list(pool.map(write_frame, crowds))
    for camera in renderer.cameras:
        if isinstance(camera.lens, OpenCVLens):
            _write_calibration(root / "calibrations", camera)
    site = {
        "format_version": FORMAT_VERSION,
        "cameras": [camera.to_dict() for camera in renderer.cameras],
        "ground": {"x": list(map(float, renderer.ground.x)), "y": list(map(float, renderer.ground.y))},
        "fps": float(fps),
        "first_test_frame": int(first_test_frame),
    }
    write_text(root / "site.json", json.dumps(site, indent=1))


def _annotations(renderer: Renderer, crowd: Crowd) -> list[dict[str, Any]]:
    lattice = Lattice((renderer.ground.x[0], renderer.ground.y[0]))
    counts = lattice.to_steps(renderer.ground.high)
    cells = np.clip(lattice.to_steps(crowd.positions), 0, counts - 1) @ [1, counts[0]]
    statures = renderer.statures(crowd.ids)
    boxes = np.stack([label_boxes(camera, crowd.positions, statures) for camera in renderer.cameras], 1)
    boxes = np.rint(np.nan_to_num(boxes, nan=-1)).astype(np.int64)
    keys = "viewNum", "xmin", "ymin", "xmax", "ymax"
    return [
        {
            "personID": person,
            "positionID": cell,
            "views": [dict(zip(keys, [view, *box], strict=True)) for view, box in enumerate(views)],
        }
        for person, cell, views in zip(crowd.ids.tolist(), cells.tolist(), boxes.tolist(), strict=True)
    ]


def _write_calibration(folder: Path, camera: Camera) -> None:
    distortion = np.array(astuple(camera.lens), np.float64)[:, None]
    file = cv2.FileStorage(".xml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    file.write("camera_matrix", camera.cam2img)
    file.write("distortion_coefficients", distortion if distortion[5:].any() else distortion[:5])
    write_text(folder / "intrinsic_zero" / f"intr_{camera.name}.xml", file.releaseAndGetString())
    # A reflection has no rotation vector. Its negative has one, and moves no pixel.
    world2cam = camera.world2cam * np.sign(np.linalg.det(camera.world2cam[:, :3]))
    vectors = Rotation.from_matrix(world2cam[:, :3]).as_rotvec(), world2cam[:, 3] * CENTIMETRES_PER_METRE
    rvec, tvec = (" ".join(map(repr, vector.tolist())) for vector in vectors)
    nodes = f"<rvec>{rvec}</rvec>\n<tvec>{tvec}</tvec>"  # bare numbers, as Wildtrack has them
    text = f'<?xml version="1.0"?>\n<opencv_storage>\n{nodes}\n</opencv_storage>\n'
    write_text(folder / "extrinsic" / f"extr_{camera.name}.xml", text)
