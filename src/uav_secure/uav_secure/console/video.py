"""A camera's pictures on their way to the commander: H.264 at the rung's bits, then the link."""

import io
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
from av.video.frame import PictureType

from uav_secure.missions.display import Stream
from uav_secure.radio.queue import LinkQueue

# A sweep of intra blocks heals the picture in this many frames, with no large key frame.
REFRESH_FRAMES = 15
# The bitrate is constant over this many frames. Over one, x264 would spend up to half on padding.
BUFFER_FRAMES = 4
# High enough to add nothing that an eye would take for the link's doing.
JPEG_QUALITY = 90


@dataclass(frozen=True)
class Delivery:
    bits: int
    lines: int
    delay_s: float | None
    """None if the link dropped the frame."""
    jpeg: bytes | None
    """The decoded picture. None if there is none."""


class Transmission:
    """One camera's encoder, uplink and decoder."""

    def __init__(self) -> None:
        self._uplink, self._decoder = LinkQueue[None](), av.CodecContext.create("h264", "r")
        self._decoder.thread_count = 1
        # Damage from a lost frame is shown, as a commander's screen would show it.
        self._decoder.options = {"flags": "+output_corrupt+low_delay", "flags2": "+showall"}
        self._encoder: Any = None
        self._count, self._decodable = 0, False

    def send(self, rgb: Any, time_s: float, stream: Stream) -> Delivery:
        lines = min(stream.lines, len(rgb))
        width = 2 * round(lines * rgb.shape[1] / len(rgb) / 2)
        wanted = lines, round(stream.bitrate_bps)
        if not self._encoder or (self._encoder.height, self._encoder.bit_rate) != wanted:
            self._encoder, self._decodable = _encoder(width, lines, stream), False
        frame = av.VideoFrame.from_ndarray(rgb, "rgb24").reformat(width, lines, "yuv420p")
        frame.pts, self._count = self._count, self._count + 1
        if not self._decodable:  # The receiver asks for a key frame until it has one.
            frame.pict_type = PictureType.I
        data = b"".join(bytes(packet) for packet in self._encoder.encode(frame))
        # The frames between those that we render load the link too.
        self._uplink.advance(time_s, stream.rate_bps, stream.bitrate_bps)
        delay_s = self._uplink.frame_delay_s(8 * len(data))
        jpeg = None if delay_s is None else self._decoded(data)
        return Delivery(8 * len(data), lines, delay_s, jpeg)

    def _decoded(self, data: bytes) -> bytes | None:
        try:
            frames = self._decoder.decode(av.Packet(data))
        except av.InvalidDataError:
            frames = []
        self._decodable = bool(frames)
        if not frames:
            return None
        picture = io.BytesIO()
        frames[-1].to_image().save(picture, "JPEG", quality=JPEG_QUALITY)
        return picture.getvalue()


def _encoder(width: int, height: int, stream: Stream) -> Any:
    """Told the stream's own frame rate, so that each frame gets the rung's bits a frame."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
    encoder.framerate = Fraction(round(1 / stream.frame_s))
    encoder.time_base, encoder.thread_count = 1 / encoder.framerate, 1
    encoder.bit_rate = round(stream.bitrate_bps)
    kbps = max(round(stream.bitrate_bps / 1e3), 1)
    buffer_kb = max(round(BUFFER_FRAMES * kbps * stream.frame_s), 1)
    encoder.options = {
        "preset": "veryfast",
        "tune": "zerolatency",
        "forced-idr": "1",
        "x264-params": f"vbv-maxrate={kbps}:vbv-bufsize={buffer_kb}:intra-refresh=1"
        f":keyint={REFRESH_FRAMES}:scenecut=0:filler=1",
    }
    return encoder
