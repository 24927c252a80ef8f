#!/usr/bin/env python3
"""Brings data/catalogue.tsv up to date. It reads each wheel that has no measured row yet, and keeps none.

It can be stopped at any time, and then goes on where it was. A build that it has not read stays "listed".
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from index import default_index, download
from reading import Reading, read_wheel
from rows import Row, listed_row, measured_row, read_rows, with_twins, write_rows
from stated import stated_rows
from wanted import HERE, Build, listed_builds

# These pin CUDA's libraries, are such libraries, or open them by name, and are too large to unpack twice.
WITHOUT_NEEDS = ("torch-", "triton-", "tensorflow-", "nvidia_", "jax", "cupy")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "projects", nargs="*", help="only these; by default those of projects.toml and the corpus"
    )
    parser.add_argument("--kernfit", type=Path, default=HERE.parents[1] / "build/kernfit")
    parser.add_argument("--catalogue", type=Path, default=HERE.parents[1] / "data/catalogue.tsv")
    parser.add_argument("--index", help="the URL of a standard index; by default the one that pip uses")
    parser.add_argument("--wheels", type=Path, help="a folder with wheels that need not be fetched")
    parser.add_argument("--readings", type=Path, help="a folder that keeps what was read, to make rows anew")
    parser.add_argument("--every-patch", action="store_true", help="read earlier patch releases too")
    parser.add_argument(
        "--minutes", type=float, default=float("inf"), help="start no download after this long"
    )
    return parser.parse_args()


def at_hand(build: Build, options: argparse.Namespace) -> Path | None:
    paths = (options.wheels / wheel.filename for wheel in build.wheels if options.wheels)
    return next((path for path in paths if path.exists()), None)


def kept_reading(build: Build, options: argparse.Namespace) -> Path | None:
    return Path(options.readings, f"{'-'.join(build.key)}.json") if options.readings else None


def read_build(build: Build, options: argparse.Namespace) -> Reading:
    """The wheels of a build have the same device code for each Python, so one of them is read."""
    with tempfile.TemporaryDirectory() as folder:
        path = at_hand(build, options) or download(build.wheels[0], Path(folder))
        reading = read_wheel(options.kernfit, path, with_needs=not path.name.startswith(WITHOUT_NEEDS))
    if kept := kept_reading(build, options):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(reading))
    return reading


def save(rows: dict[tuple[str, str, str], Row], path: Path) -> None:
    seen = {key: row for key, row in rows.items() if row.basis != "stated"}
    measured = {key: row for key, row in seen.items() if row.basis == "measured"}
    whole = rows | {row.key: row for row in stated_rows(list(seen.values()))} | measured
    write_rows(path, [with_twins(row, whole) for row in whole.values()])


def main() -> None:
    options = arguments()
    deadline = time.monotonic() + 60 * options.minutes
    builds = listed_builds(options.index or default_index(), options.projects)
    # Stated rows are made anew from what the index lists, so those of the other projects must stay.
    names = {build.key[0] for build in builds}
    rows = {
        key: row
        for key, row in read_rows(options.catalogue).items()
        if row.basis != "stated" or key[0] not in names
    }
    for build in builds:
        if (kept := kept_reading(build, options)) and kept.exists():
            rows[build.key] = measured_row(options.kernfit, build, json.loads(kept.read_text()))
        elif build.key not in rows or rows[build.key].basis != "measured":
            rows[build.key] = listed_row(build)
    save(rows, options.catalogue)
    unread = [b for b in builds if rows[b.key].basis != "measured" and (b.is_wanted or options.every_patch)]
    for build in sorted(unread, key=lambda each: (not at_hand(each, options), not each.is_wanted)):
        if time.monotonic() >= deadline:
            break
        try:
            rows[build.key] = measured_row(options.kernfit, build, read_build(build, options))
        except (OSError, ValueError) as error:
            print(*build.key, f"could not be read: {error}", file=sys.stderr)
        save(rows, options.catalogue)
    left = [build for build in unread if rows[build.key].basis != "measured"]
    print(f"Read {len(unread) - len(left)} builds. {len(left)} are still only listed.")


if __name__ == "__main__":
    main()
