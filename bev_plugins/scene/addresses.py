"""Where FFmpeg reads from. An address may hold a password anywhere, so no part of it is ever shown."""

from dataclasses import dataclass, field
from pathlib import Path

import av
from av.container import InputContainer

from ..errors import InputError

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "srt", "rtp", "udp", "tcp")
TIMEOUT = 10.0  # seconds to connect, or to wait for data
# A playlist must not lead from a file to the network, or back.
FILE_OPTIONS = {"protocol_whitelist": "file"}
NETWORK_OPTIONS = {"protocol_whitelist": ",".join([*SCHEMES, "tls", "crypto"]), "rtsp_flags": "prefer_tcp"}


@dataclass(frozen=True)
class Address:
    camera: str
    url: str = field(repr=False)

    def __str__(self) -> str:
        return f"the stream of camera '{self.camera}'"


def open_container(source: Path | Address) -> InputContainer:
    """The opened source, which has a video stream."""
    if isinstance(source, Address):
        url, options, timeout, mend = source.url, NETWORK_OPTIONS, TIMEOUT, "its address and password"
    else:
        url, options, timeout, mend = str(source.absolute()), FILE_OPTIONS, None, "that it is a whole video"
    try:
        container = av.open(url, "r", container_options=options, timeout=timeout, metadata_errors="ignore")
        if container.streams.video and container.streams.video[0].codec_context:
            return container
        container.close()
        reason = "it has no pictures"
    except av.FFmpegError as error:
        reason = "no answer in time" if isinstance(error, av.ExitError) else str(error.strerror)
    # Raised out here, as FFmpeg's own error quotes the address.
    raise InputError(f"Cannot open {source}: {reason}. Check {mend}.")
