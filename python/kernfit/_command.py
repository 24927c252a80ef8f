"""Turns keyword arguments into a call of the command, and its JSON into a dataclass."""

from __future__ import annotations

import dataclasses
import json
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, Union, get_args, get_origin

from ._errors import Error, InputError, UsageError
from ._options import FilePath
from ._results import Answer, Inspection, Report

PROGRAM = os.path.join(os.path.dirname(__file__), "bin", "kernfit.exe" if os.name == "nt" else "kernfit")
OPTION_NAMES = {"try_load": "try", "tool": "for"}  # Python's keywords cannot be arguments
EXIT_TROUBLE = 2

AnswerType = TypeVar("AnswerType", bound=Answer)


def spell(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        option = "--" + OPTION_NAMES.get(name, name.replace("_", "-"))
        if value is True:
            yield option
        elif isinstance(value, (list, tuple, set, frozenset)):
            if not value and name == "gpu":
                raise UsageError("gpu is empty; leave it out to ask about this machine")
            yield from (f"{option}={text_of(item)}" for item in value)
        elif value is not None and value is not False:
            yield f"{option}={text_of(value)}"


def text_of(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def operand(path: FilePath) -> str:
    os.stat(path)  # raises FileNotFoundError, as open() would
    return "./-" if text_of(path) == "-" else text_of(path)


def convert(kind: Any, value: Any, **more: object) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if origin is Union:
        return convert(parts[0], value)
    if origin is list:
        return [convert(parts[0], item) for item in value]
    if origin is dict:
        return {key: convert(parts[1], item) for key, item in value.items()}
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        return value
    known = {**value, **more, "json": value}
    return kind(
        **{f.name: convert(f.type, known[f.name]) for f in dataclasses.fields(kind) if f.name in known}
    )


def ask(
    kind: type[AnswerType],
    command: str,
    options: Mapping[str, object],
    paths: Sequence[FilePath] = (),
    env: Mapping[str, str] | None = None,
    text: str = "",
    words: Sequence[str] = (),
) -> AnswerType:
    arguments = [PROGRAM, command, "--json", *spell(options), "--", *words, *map(operand, paths)]
    done = subprocess.run(arguments, input=text.encode(errors="replace"), capture_output=True, env=env)
    lines = done.stderr.decode(errors="replace").splitlines()
    complaint = "\n".join(line.removeprefix("kernfit: ") for line in lines)
    if not 0 <= done.returncode <= EXIT_TROUBLE:
        raise Error(f"the kernfit command ended with status {done.returncode}. {complaint}".strip())
    if not done.stdout:
        raise UsageError(complaint)
    answer: AnswerType = convert(kind, json.loads(done.stdout), ok=done.returncode == 0)
    if isinstance(answer, (Report, Inspection)) and answer.errors:
        raise InputError(answer)
    return answer
