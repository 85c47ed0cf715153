"""Made-up broadcasts: a camera in the main stand, and SoccerNet's files around blank images."""

import json

import numpy as np

from bev_plugins.geometry import PITCH_LINES, camera_from_soccernet, camera_to_soccernet
from bev_plugins.images import write_image

SIZE = (180, 320)
FLAGS = ("has_labeled_person", "has_labeled_pitch", "has_labeled_camera")


def broadcast_camera(pan=0.0, focal=2.0, tilt=76.0, size=SIZE):
    """Angles are in degrees, and `focal` in image widths."""
    data = dict(pan_degrees=pan, tilt_degrees=tilt, roll_degrees=0.3, position_meters=[0, 70, -18])
    data |= dict(x_focal_length=960 * focal, y_focal_length=960 * focal, principal_point=[480, 270])
    return camera_from_soccernet(data, "broadcast", size)


def seen_people(camera, count, seed=0):
    """Pixels and positions, spread over the lower part of the picture."""
    pixels = np.random.default_rng(seed).uniform((0.15, 0.35), (0.85, 0.9), (count, 2)) * camera.size[::-1]
    return pixels, camera.to_plane(pixels)


def seen_lines(camera):
    """By name: some pixels on each line in view, and its polyline."""
    lines = {}
    for name, line in PITCH_LINES.items():
        pixels, seen = camera.project_plane(np.linspace(*line, 200) if len(line) == 2 else line)
        if seen.sum() > 9:
            picks = np.linspace(0, seen.sum() - 1, 2 if len(line) == 2 else 9).astype(int)
            lines[name] = pixels[seen][picks], line
    return lines


def gsr_labels(cameras, prefix, people=10):
    """People stroll to the right at 1 m/s, and the last track is the ball."""
    height, width = cameras[0].size
    labels = dict(info=dict(version="1.3", frame_rate=25), images=[], annotations=[], categories=[])
    for frame, camera in enumerate(cameras, 1):
        shared = dict(image_id=f"{prefix}{frame:06d}")
        image = dict(shared, file_name=f"{frame:06d}.jpg", height=height, width=width)
        labels["images"].append(image | dict.fromkeys(FLAGS, True))
        positions = seen_people(cameras[0], people + 1)[1] + (frame / 25, 0)
        for track, ((x, y), (u, v)) in enumerate(
            zip(positions, camera.project_plane(positions)[0], strict=True), 1
        ):
            pitch = {
                f"{a}_bottom_{c}": n for c in ("left", "middle", "right") for a, n in (("x", x), ("y", y))
            }
            role = dict(role="ball" if track > people else "player", team="left", jersey="7")
            record = dict(shared, supercategory="object", category_id=1, track_id=track, attributes=role)
            box = dict(x=u - 3, y=v - 16, w=6, h=16)
            labels["annotations"].append(dict(record, bbox_image=box, bbox_pitch=pitch))
        lines = {
            name: [dict(x=u / width, y=v / height) for u, v in pixels]
            for name, (pixels, _) in seen_lines(camera).items()
        }
        labels["annotations"].append(dict(shared, supercategory="pitch", lines=lines))
    return labels


def write_clip(folder, cameras, labels=None):
    (folder / "cameras").mkdir(parents=True)
    for frame, camera in enumerate(cameras, 1):
        write_image(folder / f"img1/{frame:06d}.jpg", np.full((*camera.size, 3), (40, 110, 50), np.uint8))
        (folder / f"cameras/{frame:06d}.json").write_text(json.dumps(camera_to_soccernet(camera)))
    if labels:
        (folder / "Labels-GameState.json").write_text(json.dumps(labels))


def write_tracking_clip(folder):
    """Four frames: two people and the ball in the first three, and nobody in the last."""
    write_clip(folder, [broadcast_camera()] * 4)
    (folder / "seqinfo.ini").write_text("[Sequence]\nframeRate=25\nimWidth=320\nimHeight=180\n")
    roles = "trackletID_1= player team left;10\ntrackletID_2= ball;1\ntrackletID_3= referee;main\n"
    (folder / "gameinfo.ini").write_text(f"[Sequence]\nactionClass=Ball out of play\n{roles}")
    (folder / "gt").mkdir()
    rows = (f"{f},{k},{60 * k + f},50,10,30,1,-1,-1,-1\n" for k in (1, 2, 3) for f in (1, 2, 3))
    (folder / "gt/gt.txt").write_text("".join(rows))
