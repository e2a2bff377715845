"""Names of inputs and actions, and the meaning of termination, for Gymnasium's own environments."""

from dataclasses import dataclass

from gymnasium.envs.registration import EnvSpec

from worldloom.kinds.gym.schema import Termination


@dataclass(frozen=True)
class KnownEnv:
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
_LAKE = KnownEnv(actions="LEFT DOWN RIGHT UP", success="reached the goal", failure="fell in a hole")
_CLIFF = KnownEnv(actions="UP RIGHT DOWN LEFT", termination="success", success="reached the goal")
_WALKER = KnownEnv(actions="HIP_1 KNEE_1 HIP_2 KNEE_2", success="crossed the terrain", failure="fell")
_FALLS = KnownEnv(termination="failure", failure="fell")
_ENDLESS = KnownEnv(termination="failure")

_KNOWN_ENVS = {
    "CartPole": KnownEnv(
        "cart_position cart_velocity pole_angle pole_velocity", "LEFT RIGHT", "failure", failure="lost the pole"
    ),
    "Acrobot": KnownEnv(
        "cos_upper sin_upper cos_lower sin_lower upper_velocity lower_velocity",
        "TORQUE_BACK COAST TORQUE_FORWARD",
        "success",
        "swung up",
    ),
    "MountainCar": KnownEnv(_CAR, "LEFT COAST RIGHT", "success", "reached the flag"),
    "MountainCarContinuous": KnownEnv(_CAR, "FORCE", "success", "reached the flag"),
    "Pendulum": KnownEnv("cos_angle sin_angle angular_velocity", "TORQUE", "failure"),
    "LunarLander": KnownEnv(_LANDER, "COAST LEFT_ENGINE MAIN_ENGINE RIGHT_ENGINE", success="landed", failure="crashed"),
    "LunarLanderContinuous": KnownEnv(_LANDER, "MAIN_ENGINE SIDE_ENGINES", success="landed", failure="crashed"),
    "CarRacing": KnownEnv(actions="STEER GAS BRAKE", success="finished the lap", failure="left the field"),
    "Blackjack": KnownEnv(actions="STICK HIT", success="won", failure="lost or drew"),
    "Taxi": KnownEnv(actions="SOUTH NORTH EAST WEST PICK_UP DROP_OFF", termination="success", success="delivered"),
    **dict.fromkeys(("FrozenLake", "FrozenLake8x8"), _LAKE),
    **dict.fromkeys(("CliffWalking", "CliffWalkingSlippery"), _CLIFF),
    **dict.fromkeys(("BipedalWalker", "BipedalWalkerHardcore"), _WALKER),
    **dict.fromkeys(("InvertedPendulum", "InvertedDoublePendulum", "Hopper", "Walker2d", "Ant", "Humanoid"), _FALLS),
    **dict.fromkeys(("Reacher", "Pusher", "HalfCheetah", "Swimmer", "HumanoidStandup"), _ENDLESS),
}


def known_env(spec: EnvSpec) -> KnownEnv:
    return _KNOWN_ENVS.get(spec.name, KnownEnv()) if spec.namespace is None else KnownEnv()
