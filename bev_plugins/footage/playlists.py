"""Fetching an HLS playlist and its parts for FFmpeg.

FFmpeg would fetch them without checking certificates. It would also look for a new segment only once in
each segment's length, which puts cameras out of step by as much.
"""

import re
import time
from base64 import b64encode
from collections.abc import Mapping
from http.client import HTTPException
from io import BytesIO
from urllib.parse import urljoin, urlsplit
from urllib.request import OpenerDirector, Request

import av

POLL = 0.1  # seconds between looks at a live playlist
ENCRYPTED = "crypto+"  # which FFmpeg puts before such a segment's address
PARTIAL = 206  # the status of an answer that has only the bytes asked for
PART = re.compile(r'(?m)^[^#\s].*\S|(?<=URI=")[^"]*')
LENGTH = re.compile(r"(?<=#EXTINF:)[\d.]+")
SEGMENT = re.compile(r"(?m)^[^#\s][^?\s]*|#EXT-X-MEDIA-SEQUENCE:\d+")  # a token may differ at each look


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

    def __call__(self, url: str, _: int, options: Mapping[str, str]) -> BytesIO:
        """`options` have the bytes to take from a larger file, and the key of an encrypted segment."""
        try:
            if self.failure:
                return BytesIO()
            content = self._fetch(url.removeprefix(ENCRYPTED), options)
            return BytesIO(_decrypted(content, options) if url.startswith(ENCRYPTED) else content)
        except (OSError, ValueError, HTTPException, av.FFmpegError) as error:
            self.failure = error
            return BytesIO()

    def _fetch(self, url: str, options: Mapping[str, str]) -> bytes:
        deadline = time.monotonic() + self._longest_wait
        while True:
            content, place = self._get(url, options)
            if not content.startswith(b"#EXTM3U"):
                return content
            text = content.decode(errors="replace")
            is_live = "#EXTINF" in text and "#EXT-X-ENDLIST" not in text
            if not is_live or (listed := SEGMENT.findall(text)) != self._listed.get(url):
                break
            if time.monotonic() > deadline:
                raise OSError(0, "its playlist no longer grows")
            time.sleep(POLL)
        if is_live:  # FFmpeg asks again after the last segment's stated length
            self.lag = self.lag or max(map(float, LENGTH.findall(text)), default=0.0) + POLL
            self._listed[url], text = listed, LENGTH.sub(str(POLL), text)
        return PART.sub(lambda part: urljoin(place, part[0]), text).encode()

    def _get(self, url: str, options: Mapping[str, str]) -> tuple[bytes, str]:
        """Its content, and its address after any redirection."""
        parts = urlsplit(url)
        if parts.scheme not in self._schemes:
            raise OSError(0, f"its playlist leads away from {self._schemes[0].upper()}")
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        start, stop = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        request = Request(bare, headers={"Range": f"bytes={start}-{stop - 1}"} if stop else {})
        with self._opener.open(request, None, self._longest_wait) as answer:
            content = answer.read()  # a plain web server gives the whole file, whatever is asked
            return content[start:stop] if stop and answer.status != PARTIAL else content, answer.url


def _decrypted(segment: bytes, options: Mapping[str, str]) -> bytes:
    """By FFmpeg's AES-128, which reads only from an address: here, one that holds the bytes itself."""
    address = f"{ENCRYPTED}data:video/mp2t;base64,{b64encode(segment).decode()}"
    with av.open(address, "r", "data", container_options={key: options[key] for key in ("key", "iv")}) as raw:
        return b"".join(map(bytes, raw.demux()))
