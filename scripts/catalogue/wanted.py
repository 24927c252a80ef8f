"""Which builds the catalogue should have, and in which order they are read."""

import sys
import urllib.error
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import tomllib
from index import Listing, Wheel, listing_of
from packaging.utils import parse_wheel_filename
from packaging.version import Version

HERE = Path(__file__).resolve().parent
CORPUS = HERE.parents[1] / "tests/corpus/packages"
PROJECTS = tomllib.loads((HERE / "projects.toml").read_text())
SYSTEM_ORDER = {"any": 0, "linux-x86_64": 0, "linux-aarch64": 1, "windows-x86_64": 1}


@dataclass(frozen=True)
class Build:
    """The wheels of one release for one system, which differ only in their Python."""

    wheels: tuple[Wheel, ...]
    age: int  # how many minor releases came after it
    is_wanted: bool  # as the last patch of its minor release is
    has_source: bool

    @property
    def key(self) -> tuple[str, str, str]:
        return self.wheels[0].name, str(self.wheels[0].version), self.wheels[0].system


def corpus_files() -> set[str]:
    claims = (claim for path in CORPUS.glob("*.toml") for claim in tomllib.loads(path.read_text())["claim"])
    return {name for claim in claims for name in claim["files"] if name.endswith(".whl")}


def series_of(version: Version) -> tuple[int, ...]:
    """A project that has only 0.0.x makes its minor releases in the third place."""
    return version.release[: 3 if version.release[:2] == (0, 0) else 2]


def builds_of(listing: Listing, since: str | None, files: set[str]) -> list[Build]:
    groups = defaultdict(list)
    for wheel in listing.wheels:
        groups[wheel.version, wheel.system].append(wheel)
    released = sorted(
        key for key in groups if since and key[0] >= Version(since) and not key[0].is_prerelease
    )
    last = {(series_of(version), version.local, system): (version, system) for version, system in released}
    series = sorted({each[0] for each in last}, reverse=True)
    ages = {key: series.index(series_of(key[0])) for key in released}
    in_corpus = {key for key, group in groups.items() if any(wheel.filename in files for wheel in group)}
    wanted = {*last.values(), *in_corpus}
    return [
        Build(
            tuple(groups[key]),
            age,
            key in wanted or groups[key][0].name in PROJECTS["every_patch"],
            key[0] in listing.sources,
        )
        for key, age in (dict.fromkeys(in_corpus, 0) | ages).items()
    ]


def listed_builds(index: str, only: list[str]) -> list[Build]:
    """Linux on x86-64 comes first, and for each system the newest releases."""
    projects = PROJECTS["releases"]
    files = corpus_files()
    names = only or [*projects, *sorted({parse_wheel_filename(name)[0] for name in files} - {*projects})]
    builds = []
    for name in names:
        try:
            builds += builds_of(listing_of(index, name), projects.get(name), files)
        except urllib.error.HTTPError as error:
            print(f"{name}: the index does not list it ({error.code})", file=sys.stderr)
    return sorted(builds, key=lambda build: (SYSTEM_ORDER[build.key[2]], build.age))
