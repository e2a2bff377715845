import shutil
from types import SimpleNamespace

import imageio.v3 as iio
import imageio_ffmpeg
import pytest

from worldloom.runs import Run
from worldloom_studio.models.film import takes


@pytest.fixture
def run(cli, write_pack, tmp_path):
    cli(
        "train",
        write_pack(training={"curriculum": {"max_steps_per_episode": 12}}),
        "--out",
        tmp_path / "run",
        "--steps",
        1,
    )
    return tmp_path / "run"


def test_export_films_one_episode_and_says_when_it_evens_the_size(cli, run, tmp_path):
    video = tmp_path / "[bold]film.mp4"

    result = cli("export", run, "--video", video, "--size", "321x200", "--speed", 24, "--checkpoint", "best")

    facts = next(imageio_ffmpeg.read_frames(str(video)))
    assert facts["size"] == (322, 200)
    assert facts["duration"] == pytest.approx(12 / 24 + 1.5, abs=0.1)
    assert "322x200" in result.stderr
    assert f"{video}: 12 steps" in result.stdout


def test_the_seed_picks_the_episode(cli, run, tmp_path):
    def film(seed):
        cli("export", run, "--video", tmp_path / "film.gif", "--size", "200x200", "--speed", 100, "--seed", seed)
        return (tmp_path / "film.gif").read_bytes()

    assert film(1) == film(1) != film(2)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--size", "big"], 2, "1280x720"),
        (["--size", "99999x720"], 1, "64 to 4096"),
        (["--checkpoint", "worst"], 2, "best"),
        (["--checkpoint", "7"], 1, "no checkpoint 7"),
    ],
)
def test_a_bad_option_is_explained_and_writes_nothing(cli, run, tmp_path, arguments, status, message):
    result = cli("export", run, "--video", tmp_path / "film.mp4", *arguments, status=status)
    assert message in result.stderr
    assert not (tmp_path / "film.mp4").exists()


def test_frames_are_trimmed_and_never_mixed_with_other_files(cli, run, tmp_path):
    options = ("--frames", tmp_path / "frames", "--size", "101x75", "--fps", 2, "--speed", 2, "--overlays", "all")

    result = cli("export", run, *options, "--from", 3, "--to", 7, "--theme", "light")

    files = sorted((tmp_path / "frames").iterdir())
    assert [file.name for file in files] == [f"00000{index}.png" for index in range(4 + 3)]
    assert (iio.imread(files[0]).shape, iio.imread(files[0])[0, 0].min()) == ((75, 101, 3), 255)
    assert "4 steps, up to step 7" in result.stdout
    assert "new or empty" in cli("export", run, *options, status=1).stderr


def test_a_montage_uses_what_there_is_or_those_named(cli, run, tmp_path):
    options = ("--video", tmp_path / "film.gif", "--size", "300x100", "--speed", 100, "--fps", 3)

    result = cli("export", run, *options, "--montage")
    named = cli("export", run, *options, "--checkpoints", "newest,0")

    assert "only two checkpoints" in result.stderr
    assert "has 2.5 a second, not 3" in result.stderr
    assert result.stdout.index("Before training") < result.stdout.index("After")
    assert named.stdout.index("Before training") > named.stdout.index("After")


def test_the_middle_of_a_montage_is_the_checkpoint_that_does_half_as_well(run, monkeypatch):
    for steps in (1, 2, 3):
        shutil.copytree(run / "checkpoints" / "0", run / "checkpoints" / str(steps))
    results = (SimpleNamespace(mean_length=length, mean_return=0) for length in (10, 12, 30, 100, 100))
    monkeypatch.setattr(takes, "run_episodes", lambda *_, **__: [SimpleNamespace(summary=results.__next__)])

    film = takes.completed(takes.montage(Run.open(run)))

    assert [take.label for take in film.takes[:2]] == ["Before training", "After 2 steps"]
    assert (len(film.takes), film.notices) == (3, ())
    assert len({take.episode.moments[0].scene for take in film.takes}) == 1


def test_a_batch_films_what_passes_the_filters_and_overwrites_nothing(cli, trained, tmp_path):
    run, folder = trained("ppo"), tmp_path / "new" / "videos"
    best = max(run.recordings(), key=lambda episode: episode.record.total_reward).record
    options = ("--batch", folder, "--format", "gif", "--size", "100x100", "--speed", 999, "--fps", 2)

    cli("export", run.path, *options, "--min-return", best.total_reward, "--limit", 1)
    cli("export", run.path, *options, "--sort", "best", "--limit", 1)

    assert {file.name for file in folder.iterdir()} == {f"ppo-recording-{best.number}{end}.gif" for end in ("", "-2")}
    assert "no recording of ppo passes" in cli("export", run.path, *options, "--stage", 9, status=1).stderr


def test_options_that_would_do_nothing_or_make_no_sense_are_refused(cli, run, tmp_path):
    video = ("--video", tmp_path / "film.mp4")
    for arguments, status, message in [
        ((*video, "--overlays", "meters,smoke"), 2, "smoke"),
        ((*video, "--fps", "nan"), 1, "frames a second"),
        ((*video, "--from", 5, "--to", 4), 2, "before --from"),
        ((*video, "--from", 99), 1, "ends at step 12"),
        ((*video, "--reason", "periodic"), 2, "--batch"),
        ((*video, "--montage", "--stage", 1), 2, "new episode"),
        ((*video, "--montage", "--recording", 1), 2, "new episode"),
        (("--batch", tmp_path / "videos", "--from", 1), 2, "one video"),
        (("--csv", tmp_path / "film.csv", "--fps", 10), 2, "for a video"),
    ]:
        assert message in cli("export", run, *arguments, status=status).stderr
    assert not list(tmp_path.glob("film*"))


def test_a_video_that_has_no_place_stops_the_export_before_anything_is_written(cli, run, tmp_path):
    (out := tmp_path / "out").mkdir()

    cli("export", run, "--csv", out / "points.csv", "--video", out / "nowhere" / "film.mp4", status=1)
    cli("export", run, "--video", out / "film.mp4", "--frames", out / "film.mp4", status=2)

    assert not list(out.iterdir())
