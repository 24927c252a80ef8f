"""The files of a folder can be read in an order, in which each uses only those before it."""

import graphlib
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from command import BUILD, ROOT
from hosts import tool


def source_of(built):
    """CMake names an object after its source. One whose source is gone is left from an earlier build."""
    name = re.search(r"\.dir/((?:src|cli)/.*)\.o$", built.as_posix())
    return name[1] if name and (ROOT / name[1]).exists() else None


def uses_by_symbols():
    objects = {source_of(each): each for each in (BUILD / "CMakeFiles").rglob("*.c.o")}
    objects.pop(None, None)
    listing = subprocess.run([tool("nm"), "-APg", *objects.values()], capture_output=True, text=True)
    sources = {str(built): source for source, built in objects.items()}
    definers, wanted = {}, defaultdict(set)
    for built, symbol, kind in re.findall(r"^(.*): (\S+) (\S)", listing.stdout, re.MULTILINE):
        if kind == "U":
            wanted[sources[built]].add(symbol)
        else:
            definers[symbol] = sources[built]
    return {user: {definers[each] for each in symbols & definers.keys()} for user, symbols in wanted.items()}


def uses_by_includes():
    def included(header):
        names = re.findall(r'^#include "(.*\.h)"', header.read_text(), re.MULTILINE)
        return {f"src/{name}" if "/" in name else f"cli/{name}" for name in names}

    headers = [*ROOT.glob("src/**/*.h"), *ROOT.glob("cli/*.h")]
    return {header.relative_to(ROOT).as_posix(): included(header) for header in headers}


def cycles(uses):
    """One for each folder that has any. In it, each file is used by the next."""
    folders = defaultdict(dict)
    for user, used in uses.items():
        folders[Path(user).parent][user] = {each for each in used if Path(each).parent == Path(user).parent}
    found = []
    for graph in folders.values():
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            found.append(error.args[1])
    return found


def test_no_files_of_a_folder_call_each_other():
    uses = uses_by_symbols()
    assert "src/formats/reader.c" in uses["src/formats/elf.c"]
    assert cycles(uses) == []
    assert len(cycles({**uses, "src/formats/reader.c": {"src/formats/elf.c"}})) == 1


def test_no_headers_of_a_folder_include_each_other():
    uses = uses_by_includes()
    assert "src/formats/reader.h" in uses["src/formats/elf.h"] and cycles(uses) == []
