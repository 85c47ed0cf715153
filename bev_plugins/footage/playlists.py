"""Fetching an HLS playlist and its parts for FFmpeg.

FFmpeg would fetch them without checking certificates. It would also look for a new segment only once in
each segment's length, which puts cameras out of step by as much.
"""

import re
import time
from http.client import HTTPException
from io import BytesIO
from urllib.parse import urljoin, urlsplit
from urllib.request import OpenerDirector

POLL = 0.1  # seconds between looks at a live playlist
PART = re.compile(r'(?m)^[^#\s].*\S|(?<=URI=")[^"]*')
LENGTH = re.compile(r"(?<=#EXTINF:)[\d.]+")
SEGMENT = re.compile(r"(?m)^[^#\s][^?\s]*|#EXT-X-MEDIA-SEQUENCE:\d+")  # a token may differ at each look


class UnfetchableError(OSError):
    """Only FFmpeg itself can fetch such a playlist's parts."""


class PlaylistFetcher:
    """PyAV's `io_open`. It gives a live playlist again as soon as that has a new segment, and no sooner.

    Attributes:
        lag: The seconds from when a live segment's first picture was taken until it is fetched.
        failure: After it, every part is empty, which ends the stream. If it were raised, PyAV would print it.
    """

    def __init__(self, opener: OpenerDirector, schemes: tuple[str, ...], longest_wait: float) -> None:
        self._opener, self._schemes, self._longest_wait = opener, schemes, longest_wait
        self._listed: dict[str, list[str]] = {}
        self.failure: Exception | None = None
        self.lag = 0.0

    def __call__(self, url: str, *_: object) -> BytesIO:
        try:
            return BytesIO() if self.failure else self._fetch(url)
        except (OSError, ValueError, HTTPException) as error:
            self.failure = error
            return BytesIO()

    def _fetch(self, url: str) -> BytesIO:
        deadline = time.monotonic() + self._longest_wait
        while True:
            content, place = self._get(url)
            if not content.startswith(b"#EXTM3U"):
                return BytesIO(content)
            text = content.decode(errors="replace")
            if re.search("#EXT-X-KEY:METHOD=AES|BYTERANGE", text):
                raise UnfetchableError(0, "its segments are encrypted, or are ranges of one file")
            is_live = "#EXTINF" in text and "#EXT-X-ENDLIST" not in text
            if not is_live or (listed := SEGMENT.findall(text)) != self._listed.get(url):
                break
            if time.monotonic() > deadline:
                raise OSError(0, "its playlist no longer grows")
            time.sleep(POLL)
        if is_live:  # FFmpeg asks again after the last segment's stated length
            self.lag = self.lag or max(map(float, LENGTH.findall(text)), default=0.0) + POLL
            self._listed[url], text = listed, LENGTH.sub(str(POLL), text)
        return BytesIO(PART.sub(lambda part: urljoin(place, part[0]), text).encode())

    def _get(self, url: str) -> tuple[bytes, str]:
        """Its content, and its address after any redirection."""
        parts = urlsplit(url)
        if parts.scheme not in self._schemes:
            raise OSError(0, f"its playlist leads away from {self._schemes[0].upper()}")
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        with self._opener.open(bare, None, self._longest_wait) as answer:
            return answer.read(), answer.url
