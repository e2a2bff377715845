import imageio_ffmpeg
import pytest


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
