"""The files of data/, and the CMake code that turns them into C."""

import datetime
import subprocess

import pytest
import tomllib
from command import ROOT

HEAD = """checked = 2027-01-02
sources = ["a book"]

[things]
columns.name = "text"
columns.cuda = "optional cuda"
"""
ROW = '\n[[things.rows]]\nname = "a"\n'


def compile_data(folder, text):
    (folder / "things.toml").write_bytes(text.encode())
    script = f'cmake_minimum_required(VERSION 3.21)\ninclude("{ROOT}/cmake/Data.cmake")\n'
    (folder / "run.cmake").write_text(f'{script}kernfit_compile_data(things.toml "{folder}")\n')
    return subprocess.run(["cmake", "-P", "run.cmake"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("file", sorted((ROOT / "data").glob("*.toml")), ids=lambda file: file.name)
def test_other_readers_of_toml_take_the_file(file):
    content = tomllib.loads(file.read_text())
    assert isinstance(content.pop("checked"), datetime.date) and content.pop("sources")
    content.pop("phrases", None)
    assert content and all(table["rows"] for table in content.values())


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_text_reaches_c_as_toml_reads_it(tmp_path, start, line_end):
    names = ["a; b", "x[1", "] # y", r"\"q\"", "c:\\\\", "${file} @text@", "what??!", "é, {}", "OFF", ""]
    text = HEAD + "rows = [\n" + "".join(f'  {{ name = "{name}" }},  # "it\n' for name in names) + "]\n"
    assert compile_data(tmp_path, start + text.replace("\n", line_end)).stderr == ""
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\nstruct { const char *name; } rows[] = {\n#include "things.rows"\n{0}};\n'
        "int main(void) { for (int i = 0; rows[i].name; i++) puts(rows[i].name); }"
    )
    subprocess.run(["cc", "-std=c11", "main.c"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out"]).decode().splitlines()
    assert printed == [row["name"] for row in tomllib.loads(text)["things"]["rows"]]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (HEAD + ROW + 'cdua = "12.6"\n', "10: the table things has no column cdua"),
        (HEAD + ROW + "cuda = 12\n", "10: cuda is of the type 'cuda', which 12 is not"),
        (HEAD + ROW + 'cuda = ["12.6"]\n', "10: cuda is of the type 'cuda', which this list is not"),
        (HEAD + ROW + 'name = "b"\n', "10: name is given twice"),
        (HEAD + ROW + 'cuda = "12.6\n', "10: cuda has no value"),
        (HEAD + ROW + 'cuda = "@newest"\n', "10: there is no phrase newest"),
        (HEAD + '\n[[things.rows]]\ncuda = "12.6"\n' + ROW, "8: this row of things lacks name"),
        (HEAD + "\n[[thing.rows]]\n", "8: this is neither a new table nor a row"),
        (HEAD + "\n[things]\n", "8: there is already a table named things"),
        (HEAD.partition("\n")[2] + ROW, "1: a file starts with checked"),
    ],
)
def test_a_bad_row_stops_the_build_with_its_line(tmp_path, text, error):
    done = compile_data(tmp_path, text)
    assert done.returncode and f"things.toml:{error}" in done.stderr
