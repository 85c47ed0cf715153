"""Where FFmpeg reads from. An address may hold a password anywhere, so no part of it is ever shown."""

import errno
import re
import ssl
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.client import HTTPException, responses
from pathlib import Path
from typing import Any, Literal
from urllib.error import HTTPError, URLError

import av
from av.container import InputContainer
from av.stream import Disposition

from ..errors import InputError
from .certificates import SECURE_PORTS, own_name, playlist_opener, trust
from .playlists import PlaylistFetcher

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "srt", "rtp", "udp", "tcp")
TIMEOUT = 10.0  # seconds to connect, or to wait for data
# A playlist must not lead from a file to the network, or back.
FILE_OPTIONS = {"protocol_whitelist": "file"}
NETWORK_OPTIONS = {"protocol_whitelist": ",".join([*SCHEMES, "tls", "crypto"]), "rtsp_flags": "prefer_tcp"}
# Left alone, FFmpeg studies a stream for many pictures, and starts a playlist three segments back.
LIVE_OPTIONS = {"fpsprobesize": "0", "analyzeduration": "100000", "live_start_index": "-1"}
# Bare JPEGs never convince it of their format, so it would read a megabyte of them before it settled.
WEB_OPTIONS = {"formatprobesize": "16384"}
WEBCAM = re.compile(r"(?:v4l2://)?(/dev/(?:video\w*|v4l/.+))|(0|[1-9]\d?)")
PLAYLISTS = {"hls", "dash", "concat", "imf"}
# Before version 19, PyAV refuses a video whose title is not UTF-8 unless it is told otherwise.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
# Which options apply shows only once a server has answered.
warnings.filterwarnings("ignore", "The demuxer did not use these options", module=__name__)


@dataclass(frozen=True)
class Address:
    """`url` may be a webcam's number or device. `certificate` is a PEM file that replaces the authorities."""

    camera: str
    url: str = field(repr=False)
    certificate: Path | None = None

    def __str__(self) -> str:
        return f"the stream of camera '{self.camera}'"

    @property
    def is_secure(self) -> bool:
        return self.url.partition(":")[0] in SECURE_PORTS

    @property
    def device(self) -> str | None:
        """The path of a webcam."""
        match = WEBCAM.fullmatch(self.url)
        return match and (match[1] or f"/dev/video{match[2]}")

    @property
    def is_playlist(self) -> bool:
        return bool(re.search(r"\.m3u8?\b", self.url, re.IGNORECASE))

    @property
    def longest_wait(self) -> float:
        """Seconds without data after which the connection is given up. Segments are far apart."""
        return TIMEOUT * (3 if self.is_playlist else 1)


@cache
def installed_schemes() -> tuple[str, ...]:
    """Those that this PyAV has. FFmpeg looks a protocol up before it finds that none is allowed."""

    def is_installed(protocol: str) -> bool:
        try:
            av.open(f"{protocol}://", "r", container_options={"protocol_whitelist": "none"})
        except av.FFmpegError as error:
            return not isinstance(error, av.ProtocolNotFoundError)
        return True

    return tuple(each for each in SCHEMES if is_installed({"rtsp": "tcp", "rtsps": "tls"}.get(each, each)))


def open_container(source: Path | Address, live: bool = False) -> InputContainer:
    """The opened source, which has a `video_stream`. With `live`, its rate and length may be unknown."""
    began, fix = time.monotonic(), "Check that it is a whole video"
    if isinstance(source, Address):
        fix = "Check its address and password"
        if source.device:
            fix = f"Check that {source.device} is plugged in, free, and open to this user"
    try:
        if isinstance(source, Address):
            container = _connect(source, live)
        else:
            container = av.open(str(source.absolute()), "r", container_options=FILE_OPTIONS, **ANY_METADATA)
        if container.streams.video and video_stream(container).codec_context:
            return container
        container.close()
        reason = "it has no pictures"
    except av.ProtocolNotFoundError:
        reason, fix = "the installed PyAV lacks its protocol", f"Use one of {', '.join(installed_schemes())}"
    except av.FFmpegError as error:
        reason = str(error.strerror)
        if isinstance(source, Address) and time.monotonic() - began >= TIMEOUT:  # RTSP calls it invalid data
            reason = "no answer in time"
        elif error.errno == errno.EIO and isinstance(source, Address) and not source.device:
            reason = "its host is unknown, or hung up"
    except ssl.SSLCertVerificationError as error:
        reason = f"its certificate is not trusted ({error.verify_message.partition(',')[0].rstrip('.')})"
        fix = "If the camera has its own, save that as a PEM file and name it under 'certificate'"
    except HTTPError as error:
        reason = f"Server returned {error.code} {responses.get(error.code, '')}".strip()
    except (OSError, ValueError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        unknown = "no answer in time" if isinstance(cause, TimeoutError) else "no valid answer"
        reason = getattr(cause, "strerror", None) or unknown
    # Raised out here, as the libraries' own errors quote the address.
    raise InputError(f"Cannot open {source}: {reason}. {fix}.")


def video_stream(container: InputContainer) -> av.VideoStream:
    """The first that is not cover art."""
    return min(container.streams.video, key=lambda stream: Disposition.attached_pic in stream.disposition)


def _connect(address: Address, live: bool) -> InputContainer:
    """Every secure connection is verified. Python's own attempt comes first, as it says what is wrong."""
    arguments = {"timeout": (TIMEOUT, address.longest_wait), **ANY_METADATA}
    if address.device:
        if not any("v4l2" in name for name in av.formats_available):
            raise OSError(0, "webcams are read on Linux only")
        return av.open(address.device, "r", "v4l2", **arguments)
    options = NETWORK_OPTIONS | {"tls_verify": "1"} | (LIVE_OPTIONS if live else {})
    options |= WEB_OPTIONS if live and address.url.startswith("http") else {}
    if authorities := address.certificate or ssl.get_default_verify_paths().cafile:
        options["ca_file"] = str(authorities)
    name = own_name(address.url, address.certificate, TIMEOUT) if address.is_secure else None
    options |= {"verifyhost": name} if name else {}
    open_stream = _open_web_stream if live and address.url.startswith("http") else av.open
    if address.url.startswith("https"):
        with suppress(av.ArgumentError):  # which says that it is a playlist
            direct = options | {"format_whitelist": ",".join(av.formats_available - PLAYLISTS)}
            return open_stream(address.url, "r", container_options=direct, **arguments)
        return _open_playlist(address, ("https",), name is None, options, arguments)
    if live and address.is_playlist and address.url.startswith("http"):
        return _open_playlist(address, ("http", "https"), True, options, arguments)
    return open_stream(address.url, "r", container_options=options, **arguments)


def _open_web_stream(url: str, mode: Literal["r"], **arguments: Any) -> InputContainer:
    """FFmpeg reads multipart JPEG only if each part has its headers. Read as bare JPEGs, they need none."""
    with suppress(av.InvalidDataError):
        container = av.open(url, mode, **arguments)
        if container.format.name != "mpjpeg" or video_stream(container).codec_context.width:
            return container
        container.close()
    container = av.open(url, mode, "mjpeg", **arguments)
    if not video_stream(container).codec_context.width:
        container.close()
        raise OSError(0, "it gives no video")
    return container


def _open_playlist(
    address: Address,
    schemes: tuple[str, ...],
    checks_name: bool,
    options: dict[str, str],
    arguments: dict[str, Any],
) -> InputContainer:
    context = trust(address.certificate)
    context.check_hostname = checks_name
    fetch = PlaylistFetcher(playlist_opener(address.url, context), schemes, address.longest_wait)
    options = options | {"http_persistent": "0", "http_multiple": "0"}
    try:
        container = av.open(address.url, "r", "hls", container_options=options, io_open=fetch, **arguments)
    except av.FFmpegError as error:
        raise fetch.failure or error from None
    if fetch.failure:
        container.close()
        raise fetch.failure
    return container
