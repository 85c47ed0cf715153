"""From FFmpeg's frames to pictures."""

from collections.abc import Iterator
from http.client import HTTPException

import av
import numpy as np
from av.container import InputContainer

from ..errors import InputError
from ..images import to_8_bits
from .addresses import video_stream


def packets(container: InputContainer) -> Iterator[av.Packet]:
    """The video's packets, as far as they can be read."""
    try:
        yield from (packet for packet in container.demux(video_stream(container)) if packet.size)
    except av.FFmpegError, OSError, HTTPException:
        return


def to_image(frame: av.VideoFrame, source: object, depth: int) -> np.ndarray:
    """(H, W, 3) uint8 RGB. `depth` is the bits that the source fills of its 16, if it has 16."""
    return to_8_bits(to_levels(frame, source), depth)


def to_levels(frame: av.VideoFrame, source: object) -> np.ndarray:
    """(H, W, 3) uint8 or uint16 RGB, turned as a player shows it."""
    is_deep = frame.format.components[0].bits == 16
    image = frame.to_ndarray(format="rgb48le" if is_deep else "rgb24")
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
        if (a or d) and (b or c):
            raise InputError(f"{source} is marked as tilted by part of a quarter turn. Re-encode it.")
        image, rows, columns = (image.swapaxes(0, 1), b, c) if b else (image, d, a)
        image = image[:: -1 if rows < 0 else 1, :: -1 if columns < 0 else 1]
    return np.ascontiguousarray(image)
