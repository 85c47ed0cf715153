"""Network cameras on the loopback interface: RTSP over TCP, MJPEG and HLS, which play pictures in a loop.

Pictures are encoded once, so serving them costs next to nothing. They follow the machine's clock: cameras
with as many pictures at the same rate are in step, whenever each was started.
"""

import base64
import io
import re
import socket
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction
from itertools import count
from socketserver import StreamRequestHandler, ThreadingTCPServer

import av
import cv2
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

PASSWORD = "hunter2"
LOGIN = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
KEY = b"sixteen letters!"
RTP_PAYLOAD = 1400  # bytes


class NetworkCamera:
    """Use it as a context, or `start` and `stop` it as often as needed. Its `url` stays the same.

    Args:
        protocol: "rtsp", "mjpeg" or "hls".
        pictures: (H, W, 3) uint8 RGB.
        group: Pictures from one keyframe to the next, and in a segment. By default, those of a second.

    Attributes:
        encrypted: Whether segments are, with AES-128.
        part_head: What comes before each JPEG, whose length is put in for "{}".
    """

    def __init__(self, protocol, pictures, rate=25, size=None, group=None):
        self.protocol, self.rate, self.group = protocol, rate, group or max(1, round(rate))
        self.connections, self.hung, self._server = 0, False, None  # a camera that is `hung` sends nothing
        self.encrypted = False
        self.part_head = "--next\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n"
        self.show(pictures, size)
        self._reserved = socket.socket()  # keeps the port while the camera is off
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.port = self._reserved.getsockname()[1]
        scheme, path = {"rtsp": ("rtsp", "live"), "mjpeg": ("http", "live"), "hls": ("http", "live.m3u8")}[
            protocol
        ]
        self.url = f"{scheme}://admin:{PASSWORD}@127.0.0.1:{self.port}/{path}"

    def show(self, pictures=None, size=None):
        """Changes the pictures or their (H, W), in mid-stream if it is running."""
        self.pictures = self.pictures if pictures is None else pictures
        height, width = size or self.pictures[0].shape[:2]
        scaled = (cv2.resize(each, (width, height), interpolation=cv2.INTER_AREA) for each in self.pictures)
        if self.protocol == "mjpeg":
            self._encoded = [cv2.imencode(".jpg", each[..., ::-1])[1].tobytes() for each in scaled]
            return
        codec = av.CodecContext.create("libx264", "w")
        codec.width, codec.height, codec.pix_fmt, codec.thread_count = width, height, "yuv420p", 1
        codec.time_base = 1 / Fraction(self.rate).limit_denominator(1001)
        codec.options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "20", "g": str(self.group)}
        frames = (av.VideoFrame.from_ndarray(each, "rgb24") for each in scaled)
        packets = [bytes(packet) for frame in frames for packet in codec.encode(frame)]
        self._encoded = packets[: len(packets) // self.group * self.group]

    def start(self):
        camera = self

        class Handler(StreamRequestHandler):
            disable_nagle_algorithm = True

            def handle(self):
                camera.connections += 1
                with suppress(OSError):
                    camera._converse(self.rfile, self.wfile.write, self.server.stopped)

        class Server(ThreadingTCPServer):
            allow_reuse_address = allow_reuse_port = daemon_threads = True

        self._server = Server(("127.0.0.1", self.port), Handler)
        self._server.stopped = threading.Event()
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        if server := self._server:
            self._server = None
            server.shutdown()
            server.server_close()
            server.stopped.set()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self._reserved.close()

    def number(self):
        """That of the picture which it is taking now, counted since 1970."""
        return int(time.time() * self.rate)

    def _taken(self, stopped):
        """Each picture's number and bytes, at its time. A connection's first is a keyframe."""
        group = 1 if self.protocol == "mjpeg" else self.group
        encoded = self._encoded
        for number in count(-(-(self.number() + 1) // group) * group):
            if stopped.wait(max(0, number / self.rate - time.time())):
                return
            encoded = encoded if number % group else self._encoded
            if not self.hung:
                yield number, encoded[number % len(encoded)]

    def _converse(self, reader, write, stopped):
        while request := "".join(iter(lambda: reader.readline().decode().lstrip("\r\n"), "")):
            method, path, version = request.split()[:3]
            order = "".join(re.findall(r"CSeq: \d+\r\n", request))

            def answer(status="200 OK", headers="", body=b"", start=f"{version} {{}}\r\n{order}"):
                length = "" if body is None else f"Content-Length: {len(body)}\r\n"
                write(f"{start.format(status)}{headers}{length}\r\n".encode() + (body or b""))

            if stopped.is_set():
                return
            if LOGIN not in request:
                answer("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n')
            elif "/live" not in path:
                answer("404 Not Found")
            elif path.endswith(".key"):
                answer(body=KEY)
            elif self.protocol == "hls":
                answer(
                    body=self._playlist()
                    if ".m3u8" in path
                    else self._segment(int(re.findall(r"\d+", path)[0]))
                )
            elif self.protocol == "mjpeg":
                answer(headers="Content-Type: multipart/x-mixed-replace; boundary=next\r\n", body=None)
                for _, data in self._taken(stopped):
                    write(self.part_head.format(len(data)).encode() + data + b"\r\n")
                return
            elif method == "DESCRIBE":
                media = "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n"
                answer(
                    headers="Content-Type: application/sdp\r\n", body=f"v=0\r\ns=camera\r\n{media}".encode()
                )
            else:
                answer(headers="Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n")
                if method == "PLAY":
                    return self._play(write, stopped)

    def _play(self, write, stopped):
        """H.264 in RTP, as RFC 6184 has it."""
        sequence = count()
        for number, data in self._taken(stopped):
            payloads = []
            for unit in re.split(b"\0?\0\0\1", data)[1:]:
                starts = range(1, len(unit), RTP_PAYLOAD)
                for start in starts if len(starts) > 1 else ():
                    marks = 0x80 * (start == 1) | 0x40 * (start == starts[-1]) | unit[0] & 0x1F
                    payloads.append(bytes([unit[0] & 0xE0 | 28, marks]) + unit[start : start + RTP_PAYLOAD])
                payloads += [unit] * (len(starts) <= 1)
            stamp = round(number * 90000 / self.rate) % 2**32
            for left, payload in enumerate(payloads, 1 - len(payloads)):
                header = struct.pack(">BBHII", 0x80, 96 | 0x80 * (not left), next(sequence) % 2**16, stamp, 1)
                write(b"$\0" + struct.pack(">H", len(header + payload)) + header + payload)

    def _playlist(self):
        if not (self.hung and hasattr(self, "_listed")):
            self._listed = self.number() // self.group
        length, first = self.group / self.rate, self._listed - 5
        head = f"#EXTM3U\n#EXT-X-TARGETDURATION:{max(1, round(length))}\n#EXT-X-MEDIA-SEQUENCE:{first}\n"
        head += '#EXT-X-KEY:METHOD=AES-128,URI="live.key"\n' * self.encrypted
        return (head + "".join(f"#EXTINF:{length},\nlive{n}.ts\n" for n in range(first, first + 5))).encode()

    def _segment(self, index):
        data, encoded = io.BytesIO(), self._encoded
        with av.open(data, "w", "mpegts") as container:
            stream = container.add_mux_stream("h264")
            for number in range(index * self.group, (index + 1) * self.group):
                packet = av.Packet(encoded[number % len(encoded)])
                packet.stream, packet.time_base = stream, Fraction(1, 90000)
                packet.pts = packet.dts = round(number * 90000 / self.rate) % 2**33
                packet.is_keyframe = number % self.group == 0
                container.mux(packet)
        if not self.encrypted:
            return data.getvalue()
        padding = 16 - len(data.getvalue()) % 16
        cipher = Cipher(algorithms.AES(KEY), modes.CBC(index.to_bytes(16))).encryptor()
        return cipher.update(data.getvalue() + bytes([padding]) * padding)
