"""`recording` in training.yaml: which episodes a run keeps. Several keys have two spellings, as in Townlet."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from worldloom.universe.schema.base import Count, Index, LenientSection, Name, schema_error
from worldloom.universe.schema.markers import Advanced, UsedIf

_RESERVED_FOLDERS = ("packs", "checkpoints", "tensorboard")
_FOLDER = re.compile(r"[\w-]+( [\w-]+)*")


def _check_folder(folder: str) -> str:
    parts = PurePosixPath(folder).parts
    if not parts or not all(_FOLDER.fullmatch(part) for part in parts):
        hint = "recordings stay in their run; give a name of letters, digits, - and _, such as recordings"
        raise schema_error(f'"{folder}" is not the name of a folder inside the run', hint)
    if parts[0].casefold() in _RESERVED_FOLDERS:
        raise schema_error(f'a run keeps other things in "{parts[0]}"', "choose another name, such as recordings")
    return "/".join(parts)


Folder = Annotated[Name, AfterValidator(_check_folder)]
Percent = Annotated[float, Field(ge=0, le=100)]
Lookback = Annotated[int, Field(ge=0, le=100)]
Window = Annotated[int, Field(ge=1, le=10_000)]


class _AliasedSection(LenientSection):
    """A section in which some keys have an alias. After validation, each value stands under its main key."""

    spellings: ClassVar[dict[str, str]] = {}
    """Maps each alias to its main key."""

    @model_validator(mode="after")
    def _merge_aliases(self) -> Self:
        given = {alias: key for alias, key in self.spellings.items() if alias in self.model_fields_set}
        for alias, key in given.items():
            if key in self.model_fields_set and getattr(self, key) != getattr(self, alias):
                raise schema_error(f"{key} and {alias} are one setting, but differ", "remove one of them", alias)
        return self.model_copy(update={key: getattr(self, alias) for alias, key in given.items()}) if given else self

    def explicit_settings(self) -> dict[str, Any]:
        return {key: value for key, value in super().explicit_settings().items() if key not in self.spellings}


class Periodic(LenientSection):
    """Keep episodes at a fixed interval."""

    enabled: bool = False
    """Whether this criterion counts."""
    interval: Count = 100
    """Keep an episode whose number, counted from 0, is a multiple of this."""


class StageTransitions(_AliasedSection):
    """Keep the episodes around a change of stage, and those that end while an advance is near."""

    spellings: ClassVar[dict[str, str]] = {"lookback": "record_before", "lookahead": "record_after"}

    enabled: bool = False
    """Whether this criterion counts."""
    record_before: Lookback = 5
    """Episodes before the change."""
    record_after: Index = 10
    """Episodes from the change on."""
    lookback: Annotated[Lookback | None, Advanced] = None
    """Another spelling of `record_before`."""
    lookahead: Annotated[Index | None, Advanced] = None
    """Another spelling of `record_after`."""


class Performance(_AliasedSection):
    """Keep episodes whose return is among the best or the worst of late."""

    spellings: ClassVar[dict[str, str]] = {
        "top_percentile": "top_percent",
        "bottom_percentile": "bottom_percent",
        "history_window": "window",
    }

    enabled: bool = False
    """Whether this criterion counts."""
    top_percent: Percent = 1
    """The share of the window, in percent, that counts as the best."""
    bottom_percent: Percent = 1
    """The share that counts as the worst."""
    window: Window = 100
    """How many of the latest episodes are compared. None is kept until 10 have ended, or a tenth of this if more."""
    top_percentile: Annotated[Percent | None, Advanced] = None
    """Another spelling of `top_percent`."""
    bottom_percentile: Annotated[Percent | None, Advanced] = None
    """Another spelling of `bottom_percent`."""
    history_window: Annotated[Window | None, Advanced] = None
    """Another spelling of `window`."""


class StageBoundaries(_AliasedSection):
    """Keep the first and last episodes of each stage, and those that end while an advance is near."""

    spellings: ClassVar[dict[str, str]] = {"record_first_n": "first_n", "record_last_n": "last_n"}

    enabled: bool = False
    """Whether this criterion counts."""
    first_n: Index = 10
    """Episodes at the start of a stage."""
    last_n: Lookback = 0
    """Episodes at the end of a stage."""
    record_first_n: Annotated[Index | None, Advanced] = None
    """Another spelling of `first_n`."""
    record_last_n: Annotated[Lookback | None, Advanced] = None
    """Another spelling of `last_n`."""


class Criteria(LenientSection):
    """Reasons to keep an episode. The first that holds is the one that the recording names."""

    periodic: Periodic = Periodic()
    stage_transitions: StageTransitions = StageTransitions()
    performance: Performance = Performance()
    stage_boundaries: StageBoundaries = StageBoundaries()


class Recording(_AliasedSection):
    """Which episodes of the first world a run keeps, to be played later."""

    spellings: ClassVar[dict[str, str]] = {"recordings_dir": "output_dir"}

    enabled: bool = False
    """Whether any episodes are recorded."""
    output_dir: Folder = "recordings"
    """The folder of the recordings, inside the run."""
    recordings_dir: Annotated[Folder | None, Advanced] = None
    """Another spelling of `output_dir`."""
    max_queue_size: Count = 1000
    """Kept episodes are written a little at a time. When more than this many steps wait, training waits for them."""
    compression: Literal["lz4", "deflate", "none"] = "lz4"
    """`none` stores them as they are. Both others use the fastest level of deflate, which any zip tool reads."""
    criteria: Annotated[Criteria, UsedIf(lambda recording, _: recording.enabled, needs_universe=True)] = Criteria()
