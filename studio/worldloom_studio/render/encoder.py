"""Stream images through ffmpeg into a video file that appears only once it is whole.

ffmpeg is run directly, since imageio's writers ignore its exit status and cannot be stopped at once.
"""

import subprocess
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from imageio_ffmpeg import get_ffmpeg_exe
from PySide6.QtGui import QImage

from worldloom.errors import WorldloomError

_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)

# Players guess at the colours of an untagged video, and guess differently.
_BT709 = (
    "-vf scale=out_color_matrix=bt709,format=yuv420p,setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709"
)


@dataclass(frozen=True)
class VideoFormat:
    frames_per_second: int
    options: str
    needs_palette: bool = False


FORMATS = {
    ".mp4": VideoFormat(30, f"{_BT709} -c:v libx264 -preset superfast -crf 19 -movflags +faststart"),
    ".webm": VideoFormat(30, f"{_BT709} -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -row-mt 1 -crf 26 -b:v 0"),
    # A GIF counts time in hundredths of a second, which 30 frames a second do not divide.
    ".gif": VideoFormat(25, "-i palette.png -lavfi paletteuse=dither=none:diff_mode=rectangle -loop 0", True),
}


def format_of(path: Path) -> VideoFormat:
    if path.suffix.lower() not in FORMATS:
        raise WorldloomError(
            f"Cannot tell what kind of video {path} is: end its name with one of {', '.join(FORMATS)}."
        )
    return FORMATS[path.suffix.lower()]


@contextmanager
def workspace(path: Path) -> Iterator[Path]:
    """A temporary folder beside `path`, from where a rename is atomic."""
    try:
        if path.is_dir():
            raise WorldloomError(f"Cannot write {path}: it is a folder.")
        if not path.parent.is_dir():
            raise WorldloomError(f"Cannot write {path}: there is no folder {path.parent}.")
        with TemporaryDirectory(prefix=".worldloom-", dir=path.parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise WorldloomError(f"Cannot write {path}: {error.strerror or error}.") from error


def encode(
    images: Iterable[QImage], path: Path, size: tuple[int, int], samples: Iterable[QImage]
) -> Generator[int, None, None]:
    """Yield the count of images written. A GIF takes its palette from `samples`, so that it can stream too."""
    kind, draft = format_of(path), f"video{path.suffix.lower()}"
    source = f"-f rawvideo -pix_fmt rgb32 -s {size[0]}x{size[1]} -r {kind.frames_per_second} -i -"
    with workspace(path) as folder:
        if kind.needs_palette:
            with closing(_run_ffmpeg(f"{source} -vf palettegen -update 1 palette.png", folder, samples)) as sampling:
                yield from (0 for _ in sampling)
        yield from _run_ffmpeg(f"{source} {kind.options} {draft}", folder, images)
        (folder / draft).replace(path)


def _run_ffmpeg(arguments: str, folder: Path, images: Iterable[QImage]) -> Generator[int, None, None]:
    """Only fixed file names reach ffmpeg, which would read a user's `a:b.mp4` as a protocol."""
    command = [get_ffmpeg_exe(), "-loglevel", "error", *arguments.split()]
    log = folder / "ffmpeg.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=output, stderr=output, creationflags=_NO_CONSOLE
        )
    assert process.stdin is not None
    try:
        with suppress(BrokenPipeError):  # ffmpeg has given up, and its log says why.
            for count, image in enumerate(images, start=1):
                process.stdin.write(image.constBits())
                yield count
            process.stdin.close()
        if process.wait() != 0:
            reason = log.read_text(encoding="utf-8", errors="replace").strip() or f"exit status {process.returncode}"
            raise WorldloomError(f"ffmpeg could not write the video: {reason.splitlines()[-1]}")
    finally:
        process.kill()
        process.wait()
        with suppress(OSError):
            process.stdin.close()
