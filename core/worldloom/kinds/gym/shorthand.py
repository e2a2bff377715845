"""Generate the files of the pack that the shorthand `gym:<id>` stands for."""

import json
import re

from worldloom.universe.source.templates import SHARED_FILE_TEMPLATES

_GYM = """\
# A Gymnasium environment. It may also have `arguments`, a `lifespan` and a `termination`.
id: {id}
"""


def pack_files(environment: str) -> dict[str, bytes]:
    written = environment if re.fullmatch(r"[A-Za-z][\w/.-]*-v\d+", environment) else json.dumps(environment)
    texts = {"gym": _GYM.format(id=written), **SHARED_FILE_TEMPLATES}
    return {f"{stem}.yaml": text.encode() for stem, text in texts.items()}


def pack_name(environment: str) -> str:
    """Return a name for the environment's pack that is safe as a folder name."""
    return re.sub(r"[^\w-]+", "-", environment).strip("-")[:100] or "gym"
