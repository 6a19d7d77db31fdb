"""Where a WAV, AIFF, OGG or MP3 file says that it ends. FFmpeg reads a cut one without a word."""

import mmap
import re
import struct
from enum import Enum
from pathlib import Path

# By a file's first bytes: how to unpack its stated size, and how many bytes that size leaves out.
_SIZES = {
    b"RIFF": ("<4xI", 8),
    b"RIFX": (">4xI", 8),
    b"FORM": (">4xI", 8),
    b"RF64": ("<20xQ", 8),
    b"riff": ("<16xQ", 0),
}
_PIPED_SIZES = (2**31, 2**32, 2**63, 2**64)  # a program that writes to a pipe claims about these
_MISCOUNT_BYTES = 64  # some programs count a header too many or too few
_TAG = re.compile(rb"\0?(ID3|TAG|APETAGEX|LIST|id3 |\0*\Z)")
_LAST_OGG_PAGE = 4
_MP3_PADDING = 3 * 1152  # samples that an encoder may add at the ends, and the decoder drops


class Ending(Enum):
    WHOLE = "as stated, or nothing is stated"
    CUT = "before the stated end"
    TAGGED = "an OGG file with more after its last page, on which FFmpeg may trip"
    UNFINISHED = "a WAV file whose samples go on past the stated end"
    OVERLONG = "any other file that goes on"


def find_ending(path: Path) -> tuple[Ending, int]:
    """How a file ends, and the byte at which it says that it does."""
    if path.stat().st_size < 28:
        return Ending.WHOLE, 0  # no header to go by
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] == b"OggS":
            return _ogg_ending(data)
        if data[:4] not in _SIZES:
            return Ending.WHOLE, 0
        layout, uncounted = _SIZES[data[:4]]
        end = struct.unpack_from(layout, data)[0] + uncounted
        if end <= uncounted or any(-8 <= size - end < 2**25 for size in _PIPED_SIZES):
            is_unstated = data[:4] == b"RF64" and end != len(data)  # FFmpeg sees to plain WAV
            return Ending.UNFINISHED if is_unstated else Ending.WHOLE, end
        if end > len(data) + _MISCOUNT_BYTES:
            return Ending.CUT, end
        if end >= len(data) - _MISCOUNT_BYTES or _TAG.match(data[end : end + 2**20]):
            return Ending.WHOLE, end
        is_one_wav = data[8:12] == b"WAVE" and data[end : end + 4] != data[:4]
        return Ending.UNFINISHED if is_one_wav else Ending.OVERLONG, end


def _ogg_ending(data: mmap.mmap) -> tuple[Ending, int]:
    start = max(data.rfind(b"OggS\0"), 0)
    header = data[start : start + 27 + 255].ljust(27, b"\0")
    end = start + 27 + header[26] + sum(header[27 : 27 + header[26]])
    if end > len(data) or not header[5] & _LAST_OGG_PAGE:
        return Ending.CUT, end
    return Ending.WHOLE if end == len(data) else Ending.TAGGED, end


def mp3_tag_samples(path: Path) -> int:
    """The least that an MP3 holds, by the Xing or Info tag of its first frame; 0 with none."""
    with path.open("rb") as file:
        head = file.read(10)
        has_id3 = head.startswith(b"ID3")  # its size takes seven bits a byte
        file.seek(has_id3 * (10 + sum(byte << 7 * i for i, byte in enumerate(head[:5:-1]))))
        tag = re.match(rb"\xff(.).{,40}?(?:Xing|Info)...(.)(....)", file.read(64), re.DOTALL)
    if not tag or not tag[2][0] & 1:  # the flag for a count of frames
        return 0
    frame = 1152 if tag[1][0] & 8 else 576  # MPEG-1, or a later version
    return max(int.from_bytes(tag[3]) * frame - _MP3_PADDING, 0)
