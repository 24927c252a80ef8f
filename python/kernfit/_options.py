"""The keyword arguments that several functions share. Each is the command's option of that name."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Literal, TypedDict, Union

FilePath = Union[str, "os.PathLike[str]"]
OneOrMore = Union[str, Sequence[str]]


class InputOptions(TypedDict, total=False):
    include: OneOrMore | None
    exclude: OneOrMore | None
    deps: bool
    deep: bool


class CheckOptions(InputOptions, total=False):
    gpu: OneOrMore | None
    driver: str | None
    jit: Literal["force", "off"] | None
    fleet: FilePath | None
    kernel: str | None
    expect: FilePath | None
    baseline: FilePath | None
    max_size: int | str | None
    strict: bool
    allow: OneOrMore | None
    deny: OneOrMore | None
    modules: bool
    html: FilePath | None
    try_load: bool  # --try
