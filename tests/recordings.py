"""Videos whose pictures say which one they are, and scenes around them."""

from fractions import Fraction

import av
import numpy as np
import yaml

from bev_plugins.geometry import Camera

SIZE = (48, 64)
GROUND = {"x": [0, 6], "y": [0, 6]}


def picture(number, size=SIZE):
    """Eight stripes for the number's bits, over a drifting texture that gives an encoder work."""
    image = np.roll(np.random.default_rng(0).integers(96, 160, (*size, 3), np.uint8), number, 1)
    image[: size[0] // 2] = 255 * (number >> (np.arange(size[1]) * 8 // size[1]) & 1)[:, None]
    return image


def number_of(image):
    stripes = image[image.shape[0] // 4, image.shape[1] // 16 :: image.shape[1] // 8, 1]
    return int((stripes > 127) @ 2 ** np.arange(8))


def write_video(
    path, count=40, rate=10, times=None, codec="libx264", size=SIZE, turn=None, options=(), first=0, title=""
):
    """`times` are the pictures' seconds, if not evenly spaced from 0."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, {"g": "12", "bf": "2"} if codec != "mjpeg" else {})
        stream.height, stream.width = size
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if codec == "libx264":
            stream.options |= {
                "x264-params": "scenecut=0:b-adapt=0" + ":open-gop=1:bframes=4" * ("open" in path.name)
            }
        stream.options |= dict(options)
        container.metadata["title"] = title
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if turn:
            stream.set_display_rotation(*turn)
        for number in range(count if times is None else len(times)):
            frame = av.VideoFrame.from_ndarray(picture(first + number, size), "rgb24")
            if times is not None:
                frame.pts, frame.time_base = round(1000 * times[number]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_points(path, size=SIZE):
    camera = Camera.looking_at("", size, (3, -7, 5), (3, 3, 0), 1.0)
    positions = np.array([[0, 0], [6, 0], [6, 6], [0, 6], [2, 3], [5, 2.0]])
    rows = np.column_stack([camera.project_plane(positions)[0], positions])
    np.savetxt(path, rows, "%.4f", ",", header="u,v,x,y", comments="")


def scene_of(folder, sources, size=SIZE, **keys):
    """A scene file. `sources` has each camera's source, or its keys."""
    write_points(folder / "points.csv", size)
    cameras = [
        {"name": name, "points": "points.csv", **(each if isinstance(each, dict) else {"source": each})}
        for name, each in sources.items()
    ]
    (folder / "scene.yaml").write_text(yaml.safe_dump({"ground": GROUND, "cameras": cameras, **keys}))
    return folder / "scene.yaml"


def shown(scene, frames=None):
    """By frame and camera, the number of the picture."""
    return {
        instant.frame: {name: number_of(image) for name, image in instant.images.items()}
        for instant in scene.instants(frames)
    }
