"""MP4 files from RGBA pixels, through the FFmpeg that imageio-ffmpeg carries.

FFmpeg is run from here, because imageio-ffmpeg's own writer does not report that it failed.
"""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from cubelet_core.arrays import Bytes
from cubelet_core.errors import AssetError, InvalidValueError
from cubelet_core.files import write_file
from cubelet_core.text import printable

FPS_RANGE = (0.01, 1000)
# Players take H.264 only at 4:2:0, and guess the colour matrix from the size unless the file names it.
_FILTERS = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_inp,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1"
)
_ENCODING = ("-vf", _FILTERS, "-c:v", "libx264", "-crf", "18", "-movflags", "+faststart", "-f", "mp4")


def check_mp4_fps(fps: float) -> None:
    least, most = FPS_RANGE
    if not least <= fps <= most:
        raise InvalidValueError(f"an .mp4 plays from {least} to {most:,} frames a second, not {fps:g}")


@contextmanager
def writing_mp4(path: Path, fps: float, threads: int | None = None) -> Iterator[Callable[[Bytes], None]]:
    """Gives a function that encodes one (H, W, 4) frame, without its alpha. No frame is kept in memory.

    The file appears, whole, when the block ends without an error. By default FFmpeg chooses the `threads`.
    """
    check_mp4_fps(fps)
    with ExitStack() as cleanup:
        encoder = _Encoder(path, fps, threads, cleanup)
        yield encoder.add
        encoder.finish()


class _Encoder:
    def __init__(self, path: Path, fps: float, threads: int | None, cleanup: ExitStack) -> None:
        self._path, self._fps, self._threads, self._cleanup = path, fps, threads, cleanup
        self._program = _ffmpeg(path)
        self._partial = path.absolute().with_name(f".{os.urandom(6).hex()}.part")
        self._process: subprocess.Popen[bytes] | None = None
        self._count = 0

    def add(self, pixels: Bytes) -> None:
        height, width, _ = pixels.shape
        if self._process is None:
            self._shape, self._process = pixels.shape, self._start(width + width % 2, height + height % 2)
        if pixels.shape != self._shape:
            raise InvalidValueError(f"{self._path}: frame {self._count} differs in size from the first")
        if width % 2 or height % 2:  # 4:2:0 needs even sides
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        assert self._process.stdin
        try:
            self._process.stdin.write(pixels.tobytes())
        except OSError:
            raise self._failure(self._process) from None
        self._count += 1

    def finish(self) -> None:
        if self._process is None:
            raise InvalidValueError(f"{self._path}: a video needs at least one frame")
        self._process.communicate()
        if self._process.returncode:
            raise self._failure(self._process)
        write_file(self._path, self._partial.read_bytes())

    def _start(self, width: int, height: int) -> "subprocess.Popen[bytes]":
        write_file(self._partial, b"")  # which makes the folder, or says why nothing can be written there
        self._cleanup.callback(self._partial.unlink, missing_ok=True)
        self._log = self._cleanup.enter_context(TemporaryFile())  # noqa: SIM115 - the stack closes it
        given = ("-f", "rawvideo", "-pix_fmt", "rgba", "-s", f"{width}x{height}", "-r", f"{self._fps:.9g}")
        threads = ("-threads", str(self._threads or 0))
        words = ("-v", "error", "-y", *given, "-i", "-", *_ENCODING, *threads, f"file:{self._partial}")
        try:
            process = subprocess.Popen(
                [self._program, *words], stdin=subprocess.PIPE, stdout=self._log, stderr=self._log
            )
        except OSError as error:
            raise AssetError(f"{self._path}: cannot run {self._program}: {error.strerror}") from None
        self._cleanup.callback(_stop, process)
        return process

    def _failure(self, process: "subprocess.Popen[bytes]") -> AssetError:
        status = process.wait()
        self._log.seek(0)
        said = self._log.readline(300).decode(errors="replace").strip()
        return AssetError(f"{self._path}: FFmpeg failed: {printable(said) or f'exit status {status}'}")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:  # closing its pipe fails where bytes were left in it
        process.kill()


def _ffmpeg(path: Path) -> str:
    try:
        from imageio_ffmpeg import get_ffmpeg_exe

        return str(get_ffmpeg_exe())
    except ImportError:
        raise AssetError(f"{path}: an MP4 needs imageio-ffmpeg; run: pip install 'cubelet[mp4]'") from None
    except RuntimeError as error:  # its wheel for this system carries no FFmpeg
        raise AssetError(f"{path}: {error}") from None
