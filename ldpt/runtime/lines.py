"""Reading a plain or compressed UTF-8 file in blocks of whole lines."""

import codecs
import struct
from collections.abc import Iterator
from pathlib import Path

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath

BLOCK_BYTES = 1 << 23
MAX_LINE_BYTES = 1 << 24
_WORTH_ARROW = 1 << 22  # bytes of text from which importing pyarrow pays


def read_blocks(path: StrPath, size: int = BLOCK_BYTES) -> Iterator[tuple[int, bytes]]:
    """Yield (number of the first line, whole lines) from a plain or compressed UTF-8 file.

    Every line ends in a newline, the last one too. A BOM is dropped and CRLF becomes LF. A
    lone CR ends a line only in a file without LF. The file is read once, so it may be a pipe.
    """
    line, rest = 1, b""
    for chunk in read_chunks(path, size):
        whole, newline, tail = chunk.rpartition(b"\n")
        if newline:
            block, rest = b"".join((rest, whole, newline)), tail
            yield line, _cleaned(block, path, line)
            line += block.count(b"\n")
        else:
            rest += tail
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(
                path,
                line,
                f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB",
                "Check that this is a text file whose lines end in a line feed.",
            )
    if line == 1 and b"\r" in rest:  # as old Macs save text
        rest = rest.removesuffix(b"\r").replace(b"\r", b"\n")
    if rest:
        yield line, _cleaned(rest + b"\n", path, line)


def read_lines(path: StrPath) -> list[str]:
    """All lines of a small file, without their ends, by the rules of `read_blocks`."""
    return [line for _, block in read_blocks(path) for line in block.decode().split("\n")[:-1]]


def read_chunks(path: StrPath, size: int) -> Iterator[bytes]:
    """The bytes of a plain or compressed file."""
    from xopen import xopen

    try:
        with Path(path).open("rb") as raw, xopen(raw, "rb", threads=0) as stream:
            while chunk := stream.read(size):
                yield chunk
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        if isinstance(error, OSError) and error.errno:
            cause, fix = f"cannot be read: {error.strerror}", "Check the path."
        else:
            cause, fix = f"the file is cut short or damaged ({error})", "Copy or compress it again."
        raise InputError(path, None, cause, fix) from None


def _cleaned(block: bytes, path: StrPath, line: int) -> bytes:
    if line == 1:
        block = block.removeprefix(codecs.BOM_UTF8)
    try:
        if len(block) < _WORTH_ARROW or not _is_utf8(block):
            block.decode()  # for its error, which tells the place
    except UnicodeDecodeError as error:
        raise InputError(
            path,
            line + block.count(b"\n", 0, error.start),
            f"byte 0x{block[error.start]:02X} is not valid UTF-8",
            "Save the file as UTF-8, or convert it: iconv -f ITS-ENCODING -t UTF-8",
        ) from None
    return block.replace(b"\r\n", b"\n") if b"\r" in block else block


def _is_utf8(block: bytes) -> bool:
    """Validate text with Arrow, which is many times as fast as decoding it."""
    import pyarrow as pa

    offsets = pa.py_buffer(struct.pack("=2q", 0, len(block)))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(block)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
