"""Where FFmpeg reads from. An address may hold a password anywhere, so no part of it is ever shown."""

import ssl
from dataclasses import dataclass, field
from http.client import HTTPException
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import av
from av.container import InputContainer
from av.stream import Disposition

from ..errors import InputError
from .certificates import SECURE_PORTS, own_name, playlist_opener, trust

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "srt", "rtp", "udp", "tcp")
TIMEOUT = 10.0  # seconds to connect, or to wait for data
# A playlist must not lead from a file to the network, or back.
FILE_OPTIONS = {"protocol_whitelist": "file"}
NETWORK_OPTIONS = {"protocol_whitelist": ",".join([*SCHEMES, "tls", "crypto"]), "rtsp_flags": "prefer_tcp"}
PLAYLISTS = {"hls", "dash", "concat", "imf"}
# Before version 19, PyAV refuses a video whose title is not UTF-8 unless it is told otherwise.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


@dataclass(frozen=True)
class Address:
    """`certificate` is a PEM file that is trusted in place of the system's authorities."""

    camera: str
    url: str = field(repr=False)
    certificate: Path | None = None

    def __str__(self) -> str:
        return f"the stream of camera '{self.camera}'"

    @property
    def is_secure(self) -> bool:
        return self.url.partition(":")[0] in SECURE_PORTS


def open_container(source: Path | Address) -> InputContainer:
    """The opened source, which has a `video_stream`."""
    fix = (
        "Check its address and password" if isinstance(source, Address) else "Check that it is a whole video"
    )
    try:
        if isinstance(source, Address):
            container = _connect(source)
        else:
            container = av.open(str(source.absolute()), "r", container_options=FILE_OPTIONS, **ANY_METADATA)
        if container.streams.video and video_stream(container).codec_context:
            return container
        container.close()
        reason = "it has no pictures"
    except av.FFmpegError as error:
        reason = "no answer in time" if isinstance(error, av.ExitError) else str(error.strerror)
    except ssl.SSLCertVerificationError as error:
        reason = f"its certificate is not trusted ({error.verify_message.partition(',')[0].rstrip('.')})"
        fix = "If the camera has its own, save that as a PEM file and name it under 'certificate'"
    except (OSError, ValueError, HTTPException) as error:
        reason = getattr(error, "strerror", None) or "no valid answer"
    # Raised out here, as the libraries' own errors quote the address.
    raise InputError(f"Cannot open {source}: {reason}. {fix}.")


def video_stream(container: InputContainer) -> av.VideoStream:
    """The first that is not cover art."""
    return min(container.streams.video, key=lambda stream: Disposition.attached_pic in stream.disposition)


def _connect(address: Address) -> InputContainer:
    """Every secure connection is verified. Python's own attempt comes first, as it says what is wrong."""
    options = NETWORK_OPTIONS | {"tls_verify": "1"}
    if authorities := address.certificate or ssl.get_default_verify_paths().cafile:
        options["ca_file"] = str(authorities)
    name = own_name(address.url, address.certificate, TIMEOUT) if address.is_secure else None
    options |= {"verifyhost": name} if name else {}
    arguments = {"timeout": TIMEOUT, **ANY_METADATA}
    if not address.url.startswith("https"):
        return av.open(address.url, "r", container_options=options, **arguments)
    try:
        direct = options | {"format_whitelist": ",".join(av.formats_available - PLAYLISTS)}
        return av.open(address.url, "r", container_options=direct, **arguments)
    except av.ArgumentError:
        pass
    # FFmpeg would fetch a playlist's parts without these options, so Python fetches them.
    context = trust(address.certificate)
    context.check_hostname = name is None
    opener = playlist_opener(address.url, context)

    def fetch(url: str, *_: object) -> BytesIO:
        parts = urlsplit(url)
        if parts.scheme != "https":
            raise OSError(0, "its playlist leads away from HTTPS")
        with opener.open(
            parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), None, TIMEOUT
        ) as answer:
            return BytesIO(answer.read())

    options |= {"http_persistent": "0", "http_multiple": "0"}
    return av.open(address.url, "r", "hls", container_options=options, io_open=fetch, **arguments)
