"""Read and write a run's versioned JSON files."""

import json
import os
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from worldloom.errors import WorldloomError
from worldloom.files import atomic_write, sync, wrap_io_errors
from worldloom.migrations import FORMAT, migrate
from worldloom.ownership import refuse_links

_MAX_RECORD_BYTES = 2**26


class NewerFormat(WorldloomError):
    """A file that a later release wrote. It is not damaged, so it is never passed over or repaired."""


def refuse_if_newer(path: Path, stored_format: int) -> None:
    if stored_format > FORMAT:
        raise NewerFormat(
            f"{path} is in run format {stored_format}, and this Worldloom reads up to format {FORMAT}. "
            "Update Worldloom to open it."
        )


class VersionedRecord(BaseModel):
    """The base of JSON files that state their format, and are migrated as they are read."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    migration_key: ClassVar[str] = ""
    """The file's key in the table of migrations."""

    format: int = Field(default=FORMAT, ge=1)

    @classmethod
    def read(cls, path: Path) -> Self:
        with wrap_io_errors(f"read {path}"):
            refuse_links([path])
            with path.open("rb") as file:
                if os.fstat(file.fileno()).st_size > _MAX_RECORD_BYTES:
                    raise WorldloomError(f"{path} is damaged: it is larger than any that Worldloom writes")
                return cls.parse(file.read(), path)

    @classmethod
    def parse(cls, content: bytes, path: Path) -> Self:
        try:
            data = json.loads(content)
            refuse_if_newer(path, stored_format := VersionedRecord.model_validate(data).format)
            return cls.model_validate(migrate(cls.migration_key, data, stored_format))
        except json.JSONDecodeError as error:
            raise WorldloomError(f"{path} is damaged: it is not JSON at line {error.lineno}") from error
        except ValidationError as error:
            first_error = error.errors()[0]
            location = ".".join(map(str, first_error["loc"])) or "its top level"
            raise WorldloomError(f"{path} is damaged at {location}: {first_error['msg']}") from error
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            raise WorldloomError(f"{path} is damaged") from error

    def write(self, path: Path) -> None:
        with atomic_write(path) as draft:
            draft.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
            sync(draft)
