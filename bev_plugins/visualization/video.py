"""Pictures to an MP4 that plays in a browser."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import cv2
import numpy as np

from ..errors import InputError
from ..files import replacing
from ..people import People
from .minimap import Minimap, draw_tracks

BT709 = 1  # FFmpeg's code for it. Players guess the colours of a video that does not name them.
INDEX_FIRST = {"movflags": "+faststart"}


@contextmanager
def track_video(
    path: Path | str, fps: float, outlines: Iterable[np.ndarray] = ()
) -> Iterator[Callable[[People, Mapping[str, np.ndarray]], None]]:
    """Yields a function that adds an instant's views, beside a map with trails and (P, 2) `outlines`."""
    with VideoWriter(path, fps) as video:
        yield drawing_into(video, outlines)


def drawing_into(
    video: VideoWriter, outlines: Iterable[np.ndarray]
) -> Callable[[People, Mapping[str, np.ndarray]], None]:
    """The function of `track_video`."""
    minimap = None

    def add(people: People, images: Mapping[str, np.ndarray]) -> None:
        nonlocal minimap
        assert people.ground is not None
        minimap = minimap or Minimap.beside(people.cameras, people.ground, outlines)
        video.write(draw_tracks(people, images, minimap), people.time)

    return add


def _fitted(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    scale = min(height / picture.shape[0], width / picture.shape[1])
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.pad(picture, [(0, height - picture.shape[0]), (0, width - picture.shape[1]), (0, 0)])


class VideoWriter:
    """A context manager that writes H.264 in yuv420p, with the index at the front.

    The file appears at `path` when the block ends, or when Ctrl-C stops it. Any other exception, or a block
    that writes no picture, leaves `path` as it was.
    """

    encoding: tuple[tuple[str, str], ...] = (("crf", "20"), ("preset", "veryfast"))

    def __init__(self, path: Path | str, fps: float) -> None:
        if not 0.001 <= fps < math.inf:
            raise ValueError(f"fps must be positive and finite, not {fps}.")
        self.path, self.rate = Path(path), Fraction(float(fps)).limit_denominator(1001)

    def __enter__(self) -> Self:
        self._shape: tuple[int, ...] | None = None
        self._stream: Any = None
        self._start: float | None = None
        self._tick = -1
        self._files = ExitStack()
        # Ctrl-C reaches only the main thread, so it cannot cut the encoder short and lose a packet.
        self._encoder = ThreadPoolExecutor(1)
        self._pending: Future[None] = self._encoder.submit(lambda: None)
        return self

    def write(self, picture: np.ndarray, time: float | None = None) -> None:
        """Adds an (H, W, 3) uint8 RGB picture, fitted to the first. An odd side grows by a pixel.

        Given their `time` in seconds, pictures play at their true pace even where some were left out.
        """
        if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
            raise ValueError(f"A picture must be (H, W, 3) uint8, not {picture.shape} {picture.dtype}.")
        self._shape = self._shape or picture.shape
        if picture.shape != self._shape:
            picture = _fitted(picture, *self._shape[:2])
        even = np.pad(picture, [(0, picture.shape[0] % 2), (0, picture.shape[1] % 2), (0, 0)], "edge")
        self._tick += 1
        if time is not None:
            self._start = time if self._start is None else self._start
            self._tick = max(self._tick, round((time - self._start) * self.rate))
        self._wait(self._pending)
        self._pending = self._encoder.submit(self._encode, even, self._tick)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._encoder:
            self._wait(self._encoder.submit(self._close, None if kind is KeyboardInterrupt else error))

    def _wait(self, job: Future[None]) -> None:
        try:
            job.result()
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}. Choose another place.") from None

    def _container(self) -> Any:
        import av

        draft = self._files.enter_context(replacing(self.path.absolute()))
        return av.open(str(draft), "w", "mp4", INDEX_FIRST)

    def _open(self, height: int, width: int) -> None:
        container = self._files.enter_context(self._container())
        self._stream = container.add_stream("libx264", self.rate, dict(self.encoding))
        codec = self._stream.codec_context
        codec.height, codec.width, codec.pix_fmt = height, width, "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709

    def _encode(self, picture: np.ndarray, tick: int) -> None:
        import av

        if self._stream is None:
            self._open(*picture.shape[:2])
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
        frame.pts, frame.time_base = tick, 1 / self.rate
        self._stream.container.mux(self._stream.encode(frame))

    def _close(self, error: BaseException | None) -> None:
        if error is not None:
            self._files.__exit__(type(error), error, error.__traceback__)
            return
        with self._files:
            self._pending.result()
            if self._stream is not None:
                self._stream.container.mux(self._stream.encode())
