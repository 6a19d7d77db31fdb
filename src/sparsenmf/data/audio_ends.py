"""Where an audio file says that it ends. FFmpeg reads a cut or joined one without a word."""

import mmap
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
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
_LONGEST_TAG_BYTES = 1 << 24
_NEXT_FILE = re.compile(rb"(RIFF|RIFX|RF64|FORM)....(WAVE|AIF)|riff\x2e\x91\xcf\x11", re.DOTALL)
_TAG = re.compile(rb"\0?(ID3|TAG|APETAGEX|LIST|id3 |\0*+\Z)")
_CHUNK = re.compile(rb"\0?([\w ]{4}....)", re.DOTALL)
_MATROSKA, _SEGMENT = bytes.fromhex("1a45dfa3"), bytes.fromhex("18538067")
_ASF = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
# The first bytes of CAF, M4A, VOC and WMA. Of several joined files, FFmpeg reads only the first.
_OPENING = re.compile(
    rb"caff....desc|....(ftyp....)|Creative Voice File|" + re.escape(_ASF), re.DOTALL
)
_LAST_OGG_PAGE = 4
_MP3_PADDING = 3 * 1152  # samples that an encoder may add at the ends, and the decoder drops


class Ending(Enum):
    WHOLE = "as stated, or nothing is stated"
    CUT = "before the stated end"
    UNFINISHED = "a WAV file whose samples go on past the stated end"
    OVERLONG = "any other file that goes on"


def find_ending(path: Path) -> tuple[Ending, range | None]:
    """How a file ends, and its bytes without a tag on which FFmpeg may trip, if it has one."""
    if path.stat().st_size < 28:
        return Ending.WHOLE, None  # no header to go by
    with _mapped(path) as data:
        if data[:4] == b"OggS":
            return _ogg_ending(data)
        if data[:4] == _MATROSKA:
            return Ending.CUT if _matroska_end(data) > len(data) else Ending.WHOLE, None
        if data[:16] == _ASF:
            return Ending.CUT if _asf_end(data) > len(data) else Ending.WHOLE, None
        start = _after_id3(data)
        if data[start : start + 4] not in _SIZES or len(data) < start + 36:
            return Ending.WHOLE, None
        return _chunked_ending(data, start), range(start, len(data)) if start else None


def repeats_header(path: Path) -> bool:
    """Whether a second CAF, M4A, VOC or WMA file follows the first. This reads the whole file."""
    with _mapped(path) as data:
        mark = _OPENING.match(data[:20])
        return mark is not None and data.find(mark[1] or mark[0], 12) > 0


def mp3_tag_samples(path: Path) -> int:
    """The least that an MP3 holds, by the Xing or Info tag of its first frame; 0 with none."""
    with _mapped(path) as data:
        start = _after_id3(data)
        head = data[start : start + 64]
    tag = re.match(rb"\xff(.).{,40}?(?:Xing|Info)...(.)(....)", head, re.DOTALL)
    if not tag or not tag[2][0] & 1:  # the flag for a count of frames
        return 0
    frame = 1152 if tag[1][0] & 8 else 576  # MPEG-1, or a later version
    return max(int.from_bytes(tag[3]) * frame - _MP3_PADDING, 0)


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def _after_id3(data: mmap.mmap) -> int:
    start = 0
    while (head := data[start : start + 10]).startswith(b"ID3"):  # its size: seven bits a byte
        start += 10 + sum(byte << 7 * i for i, byte in enumerate(head[:5:-1]))
    return start


def _chunked_ending(data: mmap.mmap, start: int) -> Ending:
    """A WAV goes by the size of its samples, as FFmpeg does, and others by that of the file."""
    kind = data[start : start + 4]
    layout, uncounted = _SIZES[kind]
    size = struct.unpack_from(layout, data, start)[0]
    end = file_end = start + uncounted + size
    chunk = struct.Struct(f"{layout[0]}4sI")
    if is_wav := data[start + 8 : start + 12] == b"WAVE":
        name, end = b"", start + 12
        while name != b"data":
            if (body := end + (end - start) % 2 + chunk.size) > len(data):
                return Ending.CUT
            name, size = chunk.unpack_from(data, body - chunk.size)
            if name == b"data" and kind == b"RF64":
                size = struct.unpack_from("<28xQ", data, start)[0]
            end = body + size
    elif not size:
        return Ending.WHOLE
    if end > len(data) + _MISCOUNT_BYTES:
        if not any(0 <= piped - size < 2**25 for piped in _PIPED_SIZES):
            return Ending.CUT
        return Ending.UNFINISHED if kind == b"RF64" else Ending.WHOLE
    if end >= len(data) - _MISCOUNT_BYTES:
        return Ending.WHOLE
    outside = min(max(end, file_end - _MISCOUNT_BYTES), len(data))
    if _NEXT_FILE.search(data[outside : outside + _LONGEST_TAG_BYTES]):
        return Ending.OVERLONG
    following = _CHUNK.match(data[end : end + 9])
    is_chunk = following and end + chunk.unpack(following[1])[1] < len(data)
    if is_chunk or _TAG.match(data, end):
        return Ending.WHOLE
    return Ending.UNFINISHED if is_wav else Ending.OVERLONG


def _ogg_ending(data: mmap.mmap) -> tuple[Ending, range | None]:
    start = max(data.rfind(b"OggS\0"), 0)
    header = data[start : start + 27 + 255].ljust(27, b"\0")
    end = start + 27 + header[26] + sum(header[27 : 27 + header[26]])
    if end > len(data) or not header[5] & _LAST_OGG_PAGE:
        return Ending.CUT, None
    return Ending.WHOLE, None if end == len(data) else range(end)


def _matroska_end(data: mmap.mmap) -> int:
    """The end of the segment that follows the header; 0 if a live recorder left it open."""
    end = 0
    for name in (_MATROSKA, _SEGMENT):
        if data[end : end + 4] != name:
            break
        field = data[end + 4 : end + 12].ljust(8, b"\0")
        width = 9 - field[0].bit_length()  # its leading zeros count its further bytes (RFC 8794)
        unknown = (1 << 7 * width) - 1
        if (size := int.from_bytes(field[:width]) & unknown) == unknown:
            return 0
        end += 4 + width + size
    return end


def _asf_end(data: mmap.mmap) -> int:
    """The end of the data that follows the header. Each states its size after a 16-byte name."""
    header = int.from_bytes(data[16:24], "little")
    return header + int.from_bytes(data[header + 16 : header + 24], "little")
