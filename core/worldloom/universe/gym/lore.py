"""Names of inputs and actions, and the meaning of termination, for Gymnasium's own environments."""

from dataclasses import dataclass

from gymnasium.envs.registration import EnvSpec

from worldloom.universe.schema.gym import Termination


@dataclass(frozen=True)
class Lore:
    """What Worldloom knows about one environment that its spec and spaces do not say."""

    inputs: str = ""
    actions: str = ""
    """Names separated by spaces, as `inputs` is. They are used only if their number matches the space."""
    termination: Termination = "by_reward"
    success: str = "succeeded"
    failure: str = "failed"
    """The label of the failing ending, as `success` is that of the succeeding one."""


_CAR = "position velocity"
_LANDER = "x y x_velocity y_velocity angle angular_velocity left_leg right_leg"
_LAKE = Lore(actions="LEFT DOWN RIGHT UP", success="reached the goal", failure="fell in a hole")
_CLIFF = Lore(actions="UP RIGHT DOWN LEFT", termination="success", success="reached the goal")
_WALKER = Lore(actions="HIP_1 KNEE_1 HIP_2 KNEE_2", success="crossed the terrain", failure="fell")
_FALLS = Lore(termination="failure", failure="fell")
_ENDLESS = Lore(termination="failure")

_BY_NAME = {
    "CartPole": Lore(
        "cart_position cart_velocity pole_angle pole_velocity", "LEFT RIGHT", "failure", failure="lost the pole"
    ),
    "Acrobot": Lore(
        "cos_upper sin_upper cos_lower sin_lower upper_velocity lower_velocity",
        "TORQUE_BACK COAST TORQUE_FORWARD",
        "success",
        "swung up",
    ),
    "MountainCar": Lore(_CAR, "LEFT COAST RIGHT", "success", "reached the flag"),
    "MountainCarContinuous": Lore(_CAR, "FORCE", "success", "reached the flag"),
    "Pendulum": Lore("cos_angle sin_angle angular_velocity", "TORQUE", "failure"),
    "LunarLander": Lore(_LANDER, "COAST LEFT_ENGINE MAIN_ENGINE RIGHT_ENGINE", success="landed", failure="crashed"),
    "LunarLanderContinuous": Lore(_LANDER, "MAIN_ENGINE SIDE_ENGINES", success="landed", failure="crashed"),
    "CarRacing": Lore(actions="STEER GAS BRAKE", success="finished the lap", failure="left the field"),
    "Blackjack": Lore(actions="STICK HIT", success="won", failure="lost or drew"),
    "Taxi": Lore(actions="SOUTH NORTH EAST WEST PICK_UP DROP_OFF", termination="success", success="delivered"),
    **dict.fromkeys(("FrozenLake", "FrozenLake8x8"), _LAKE),
    **dict.fromkeys(("CliffWalking", "CliffWalkingSlippery"), _CLIFF),
    **dict.fromkeys(("BipedalWalker", "BipedalWalkerHardcore"), _WALKER),
    **dict.fromkeys(("InvertedPendulum", "InvertedDoublePendulum", "Hopper", "Walker2d", "Ant", "Humanoid"), _FALLS),
    **dict.fromkeys(("Reacher", "Pusher", "HalfCheetah", "Swimmer", "HumanoidStandup"), _ENDLESS),
}


def lore_of(spec: EnvSpec) -> Lore:
    return _BY_NAME.get(spec.name, Lore()) if spec.namespace is None else Lore()
