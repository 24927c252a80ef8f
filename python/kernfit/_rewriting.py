"""`slim` and `repair`, and their JSON as dataclasses."""

# Python 3.9 evaluates these annotations, and lacks X | None.
from dataclasses import dataclass
from typing import Literal, Optional

from ._command import ask
from ._errors import InputError
from ._options import FilePath, OneOrMore
from ._results import Answer, FileError


@dataclass(frozen=True)
class Change:
    """What happened to a file, or in a dry run what would."""

    path: str
    output: Optional[str]
    package: Optional[str]
    status: Literal["rewritten", "unchanged", "removed"]
    bytes_before: int
    bytes_after: int
    hole_bytes: int
    deep_bytes: int
    ptx_bytes: int
    compiled_modules: int
    needs_cuda: Optional[str]
    reason: Optional[str]
    warning: Optional[str]


@dataclass(frozen=True)
class ChangedFile(Change):
    members: list[Change]  # of a package or image


@dataclass(frozen=True)
class Remainder:
    name: str
    bytes: int
    code_bytes: int


@dataclass(frozen=True)
class SecondCopy:
    path: str
    used: str
    bytes: int


@dataclass(frozen=True)
class ChangedImage:
    unpacked_before: int
    unpacked_after: int
    layers: int
    rewritten_layers: int
    remains: list[Remainder]
    second_copies: list[SecondCopy]


@dataclass(frozen=True)
class Rewrite(Answer):
    """True when every named GPU runs the result."""

    dry_run: bool
    runs: bool
    files: list[ChangedFile]
    errors: list[FileError]
    notes: list[str]
    image: Optional[ChangedImage]

    def __bool__(self) -> bool:
        return self.runs


def rewrite(command: str, paths: tuple[FilePath, ...], options: dict[str, object]) -> Rewrite:
    answer = ask(Rewrite, command, options, paths)
    if answer.errors:
        raise InputError(answer)
    return answer


def slim(
    *paths: FilePath,
    output: Optional[FilePath] = None,
    in_place: bool = False,
    dry_run: bool = False,
    layers: Optional[Literal["gzip", "zstd"]] = None,
    gpu: Optional[OneOrMore] = None,
    driver: Optional[str] = None,
    fleet: Optional[FilePath] = None,
    targets: Optional[str] = None,
    keep_ptx: bool = False,
    compress: bool = False,
    deep: bool = False,
) -> Rewrite:
    """Drops the device code that no named GPU would load. Give `output`, `in_place` or `dry_run`."""
    result = {"output": output, "in_place": in_place, "dry_run": dry_run, "layers": layers}
    machines = {"gpu": gpu, "driver": driver, "fleet": fleet, "targets": targets}
    return rewrite(
        "slim", paths, {**result, **machines, "keep_ptx": keep_ptx, "compress": compress, "deep": deep}
    )


def repair(
    *paths: FilePath,
    output: Optional[FilePath] = None,
    in_place: bool = False,
    dry_run: bool = False,
    layers: Optional[Literal["gzip", "zstd"]] = None,
    gpu: Optional[OneOrMore] = None,
    driver: Optional[str] = None,
    fleet: Optional[FilePath] = None,
    ptxas: Optional[FilePath] = None,
) -> Rewrite:
    """Adds machine code compiled from their own PTX. Give `output`, `in_place` or `dry_run`."""
    result = {"output": output, "in_place": in_place, "dry_run": dry_run, "layers": layers}
    return rewrite("repair", paths, {**result, "gpu": gpu, "driver": driver, "fleet": fleet, "ptxas": ptxas})
