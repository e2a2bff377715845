import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import worldloom
from boards import played, position
from worldloom import WorldloomError
from worldloom.training import evaluate, random_policy
from worldloom.universe import check, load
from worldloom.worlds import open_world


def has_line(board, player, length):
    """Every run of cells, looked at one by one."""
    height, width = board.shape
    return any(
        all(
            0 <= y + n * down < height and x + n * across < width and board[y + n * down, x + n * across] == player
            for n in range(length)
        )
        for y in range(height)
        for x in range(width)
        for across, down in ((1, 0), (0, 1), (1, 1), (1, -1))
    )


@pytest.mark.parametrize(
    ("width", "height", "length", "gravity"), [(3, 3, 3, False), (7, 6, 4, True), (2, 6, 3, False)]
)
def test_a_game_ends_exactly_when_a_line_is_made_or_the_board_is_full(width, height, length, gravity):
    rules = {"width": width, "height": height, "in_a_row": length, "gravity": gravity}
    game = load("tictactoe", [f"board.{key}={value}" for key, value in rules.items()]).against(None)
    world, actor = open_world(game, 6), random_policy(game)
    for _ in range(60):
        movers = [world.scene(index).stage.player_to_move for index in range(6)]
        outcome = world.step(actor.act(world.observations, world.action_masks))
        for index, board in enumerate(world.describe()["board"]):
            has_won = has_line(board, movers[index], length)
            assert (outcome.rewards[index], outcome.terminated[index]) == (has_won, has_won or board.all())
            assert len(world.scene(index).stage.winning_line) >= length * has_won
            assert not gravity or (np.diff(board > 0, axis=0, prepend=0) >= 0).all()
        world.reset(outcome.terminated)


def test_the_player_to_move_sees_its_own_stones_first():
    world = played("tictactoe", "A3 B2 C1")
    own, opposing, moves_first = world.observations.reshape(3, 9).tolist()
    assert (own, opposing, moves_first) == ([0, 0, 0, 0, 1, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 0, 1], [0] * 9)
    assert world.action_masks[0].tolist() == [False, True, True, True, False, True, True, True, False]


def test_an_illegal_move_forfeits_the_game():
    scene = played("tictactoe", "B2 B2").scene()
    assert (scene.ending, scene.reward, scene.died) == ("made an illegal move", -1, True)


@pytest.mark.parametrize("opponent", ["rules", "mcts", "perfect"])
@pytest.mark.parametrize(("moves", "own", "answer"), [("A3 B2", "B3", "C3"), ("A3 B2 A1 A2", "C3", "C2")])
def test_a_bot_blocks_a_line_unless_it_can_make_its_own(opponent, moves, own, answer):
    game = load("tictactoe").against(opponent)
    world = position(game, moves, count=8)
    outcome = world.step(np.full(8, game.action_names.index(own)))
    assert {game.action_names[world.scene(index).stage.newest] for index in range(8)} == {answer}
    assert outcome.rewards.tolist() == [-(answer == "C2")] * 8


def test_the_rule_bot_does_not_open_the_cell_that_would_win():
    game = load("connect4").against("rules")
    world = position(game, "B A A C B G", count=32)
    world.step(np.full(32, game.action_names.index("C")))
    assert "D" not in {game.action_names[world.scene(index).stage.newest % 7] for index in range(32)}


def test_the_bots_rank_as_they_should_and_the_perfect_one_never_loses():
    game = load("tictactoe")
    results = {name: evaluate(game.against(name), random_policy(game), 600) for name in ("random", "rules", "perfect")}
    assert results["random"].mean_return == pytest.approx(0, abs=0.12)
    assert results["perfect"].mean_return < results["rules"].mean_return < -0.6
    assert results["perfect"].success_rate == 0 < results["rules"].success_rate


def test_the_agent_changes_seats_from_game_to_game_unless_one_is_asked_for():
    world, seats = open_world(load("tictactoe"), 2), []
    for options in (None, None, {"seat": "second"}, {"seat": "second"}):
        world.reset(options=options)
        seats.append(world.describe()["board"].astype(bool).sum((1, 2)).tolist())
    assert seats == [[1, 0], [0, 1], [1, 1], [1, 1]]
    with pytest.raises(WorldloomError, match='"first" or "second"'):
        world.reset(options={"seat": "third"})


@pytest.mark.parametrize(("pack", "count"), [("tictactoe", 8), ("connect4", 2)])
def test_a_symmetry_of_a_game_is_another_game(pack, count):
    game = load(pack).against(None)
    assert len(game.symmetries) == count
    for symmetry in game.symmetries:
        world, mirrored, actor = open_world(game), open_world(game), random_policy(game)
        while world.scene().ending is None:
            action = actor.act(world.observations, world.action_masks)
            assert world.step(action).rewards == mirrored.step(symmetry.actions.argsort()[action]).rewards
            assert (world.observations[:, symmetry.inputs] == mirrored.observations).all()


@pytest.mark.parametrize("pack", ["tictactoe", "2048"])
def test_a_game_is_a_gymnasium_environment(pack):
    check_env(worldloom.make(pack), skip_render_check=True)
    assert gymnasium.make(f"worldloom/{pack}-v0").reset(seed=0)[1]["action_mask"].any()


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("board.in_a_row=8", "no line of 8 fits on 7 × 6"),
        ("board.opponent=perfect", "too large for the perfect opponent"),
        ("board.width=20", "at most 19"),
        ("training.curriculum.max_steps_per_episode=5", "no effect on a board game"),
    ],
)
def test_rules_that_cannot_hold_are_explained(override, words):
    (diagnostic,) = check("connect4", [override]).diagnostics
    assert words in diagnostic.message


def test_games_whose_files_hold_only_defaults_have_different_hashes(tmp_path):
    for stem in ("board", "tiles"):
        (tmp_path / stem).mkdir()
        (tmp_path / stem / f"{stem}.yaml").write_text("description: plain\n")
    assert load(tmp_path / "board").hash != load(tmp_path / "tiles").hash


def test_a_town_may_keep_a_file_with_a_games_name(write_pack):
    report = check(write_pack(tiles={"grass": "green"}))
    assert report.universe.kind == "town"
    assert "tiles.yaml has no effect on a town" in [diagnostic.message for diagnostic in report.diagnostics]
