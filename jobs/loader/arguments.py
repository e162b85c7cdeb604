"""The job's arguments, which the stack percent-encodes so that any text survives Glue."""

import sys
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import unquote

from loader.errors import LoadError


@dataclass(frozen=True)
class Arguments:
    encoded: dict[str, str]

    @classmethod
    def from_command_line(cls) -> "Arguments":
        return cls({name[2:]: value for name, value in pairwise(sys.argv) if name.startswith("--")})

    def __contains__(self, name: str) -> bool:
        return name in self.encoded

    def __getitem__(self, name: str) -> str:
        if name not in self:
            raise LoadError(f"the job has no --{name}; deploy the stack again to restore its arguments")
        return unquote(self.encoded[name])

    def several(self, name: str) -> list[str]:
        return [unquote(value) for value in self.encoded.get(name, "").split(",") if value]
