"""The video encoder: stream images through ffmpeg into a video, or a folder of frames, written atomically.

ffmpeg is run directly, since imageio's writers ignore its exit status and cannot be stopped at once.
"""

import errno
import os
import re
import shutil
import subprocess
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from imageio_ffmpeg import get_ffmpeg_exe
from PySide6.QtGui import QImage

from worldloom.errors import WorldloomError
from worldloom.files import move, temporary_path_in
from worldloom.ownership import refuse_if_owned
from worldloom.processes import lower_priority
from worldloom_studio.models.film.settings import FilmFormat, FilmSettings

_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_DRAFT = "draft"
_INSTALL_HINT = (
    "Install ffmpeg, or reinstall imageio-ffmpeg, which brings one. IMAGEIO_FFMPEG_EXE, if set, must be its path."
)

# Players guess at the colours of an untagged video, and guess differently.
_BT709 = (
    "-vf scale=out_color_matrix=bt709,format=yuv420p,setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709"
)

OUTPUT_ARGUMENTS: dict[FilmFormat, str] = {
    "mp4": f"{_BT709} -c:v libx264 -preset superfast -crf 19 -movflags +faststart -f mp4 {_DRAFT}",
    "webm": f"{_BT709} -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -row-mt 1 -crf 26 -b:v 0 -f webm {_DRAFT}",
    "gif": f"-i palette.png -lavfi paletteuse=dither=none:diff_mode=rectangle -loop 0 -f gif {_DRAFT}",
    "png": f"-pix_fmt rgb24 -compression_level 3 -start_number 0 {_DRAFT}/%06d.png",
}


def check_output_path(path: Path, video_format: FilmFormat) -> None:
    """Raise now if ffmpeg is missing, or if `path` cannot be written in that format."""
    _ffmpeg_path()
    with _temporary_folder(path, video_format):
        pass


def encode_video(
    images: Iterable[QImage], path: Path, settings: FilmSettings, palette_samples: Iterable[QImage]
) -> Generator[int, None, None]:
    """Encode the images, yielding how many are written.

    A GIF's palette comes from `palette_samples`, so it streams too.
    """
    (width, height), video_format = settings.effective_size, settings.format
    input_arguments = f"-f rawvideo -pix_fmt rgb32 -s {width}x{height} -r {settings.effective_fps:g} -i -"
    with _temporary_folder(path, video_format) as folder:
        if video_format == "gif":
            with closing(
                _run_ffmpeg(f"{input_arguments} -vf palettegen -update 1 palette.png", folder, palette_samples)
            ) as sampling:
                yield from (0 for _ in sampling)
        if video_format == "png":
            (folder / _DRAFT).mkdir()
        yield from _run_ffmpeg(f"{input_arguments} {OUTPUT_ARGUMENTS[video_format]}", folder, images)
        if video_format == "png" and path.is_dir():
            path.rmdir()
        move(folder / _DRAFT, path)


@contextmanager
def _temporary_folder(path: Path, video_format: FilmFormat) -> Iterator[Path]:
    """Yield a temporary folder beside `path`, from where a rename is atomic."""
    refuse_if_owned(path)
    try:
        if video_format == "png" and path.exists() and (not path.is_dir() or not path.name or any(path.iterdir())):
            raise WorldloomError(f"Cannot write {path}: frames need a folder that is new or empty.")
        if video_format != "png" and path.is_dir():
            raise WorldloomError(f"Cannot write {path}: it is a folder.")
        if not path.parent.is_dir():
            raise WorldloomError(f"Cannot write {path}: there is no folder {path.parent}.")
        with temporary_path_in(path.parent) as folder:
            folder.mkdir()
            yield folder
    except OSError as error:
        raise WorldloomError(f"Cannot write {path}: {error.strerror or error}.") from error


def _ffmpeg_path() -> str:
    """Return the absolute path of ffmpeg, which is run from another folder."""
    try:
        executable = get_ffmpeg_exe()
    except RuntimeError:
        raise WorldloomError(f"Films need ffmpeg, and none was found. {_INSTALL_HINT}") from None
    if not (found := shutil.which(executable)):
        raise WorldloomError(
            f"Films need ffmpeg, but IMAGEIO_FFMPEG_EXE is {executable}, which is not a program. {_INSTALL_HINT}"
        )
    return str(Path(found).absolute())


def _run_ffmpeg(arguments: str, folder: Path, images: Iterable[QImage]) -> Generator[int, None, None]:
    """Pipe the images to ffmpeg, yielding how many are written.

    `arguments` must hold only fixed file names, since ffmpeg would read a user's `a:b.mp4` as a protocol.
    """
    command = [_ffmpeg_path(), "-loglevel", "error", "-xerror", *arguments.split()]
    with TemporaryFile() as log:  # Not in `folder`, whose disk may be the trouble.
        try:
            process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.PIPE, stdout=log, stderr=log, creationflags=_NO_CONSOLE
            )
        except OSError as error:
            raise WorldloomError(f"Cannot start ffmpeg, {command[0]}: {error.strerror}. {_INSTALL_HINT}") from error
        assert process.stdin is not None
        lower_priority(process.pid)
        try:
            with suppress(BrokenPipeError):  # ffmpeg has given up, and its log says why.
                for count, image in enumerate(images, start=1):
                    process.stdin.write(image.constBits())
                    yield count
                process.stdin.close()
            if process.wait() != 0:
                log.seek(0)
                raise _ffmpeg_error(log.read().decode(errors="replace").strip() or f"exit status {process.returncode}")
        finally:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()


def _ffmpeg_error(log: str) -> Exception:
    """Turn ffmpeg's log into an error. A full disk is looked for first, as later lines only report its effects."""
    if (full := os.strerror(errno.ENOSPC)) in log:
        return OSError(errno.ENOSPC, full)
    reason = re.sub(r"^(\[.*?] )+", "", log.splitlines()[-1])
    return WorldloomError(f"ffmpeg could not write the video: {reason}")
