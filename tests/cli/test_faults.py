"""Inputs that shrink or are no files, outputs that fail, interruptions, and hostile names."""

import html
import json
import os
import resource
import signal
import subprocess
import time

import pytest
from archives import tar_of, with_record, zip_of
from command import BUILD, KERNFIT, run
from fleets import A100, T4, record
from forge import elf, host_object, module, shared_library
from verdicts import write, write_all

from runtime import needs_plain_build

COMMANDS = [
    "check FILE --gpu 8.0",
    "inspect FILE --kernels --json",
    "extract FILE",
    "flags --gpu 8.0 --json",
    "devices",
]


def words_of(line, file):
    return [file if word == "FILE" else word for word in line.split()]


@pytest.fixture
def file(tmp_path):
    return write(tmp_path, module("sm_80 sm_90", code=bytes(9000)), "in/a.fatbin")


SHRINKING = {
    "data section": host_object(module("sm_80"), unregistered=[module("sm_80")] * 3),
    "zip": zip_of({"a": module("sm_80"), "b": module("sm_80")}),
    "tar.gz": tar_of({"a": module("sm_80")}, "gz"),
}


@needs_plain_build
@pytest.mark.parametrize("kind", SHRINKING)
def test_a_file_that_is_emptied_before_any_one_read(tmp_path, kind):
    for read in range(1, 100):
        path = write(tmp_path, SHRINKING[kind], "in/unnamed")
        env = {"LD_PRELOAD": str(BUILD / "tests/faults/libshrink.so"), "SHRINK": f"{read} {path}"}
        done = run("check", path.parent, "--gpu", "8.0", env=env)
        if path.stat().st_size:
            break
        assert done.returncode == 2 and "cut short while it was being read" in done.stderr
    assert read > 1 and done.returncode == 0


@pytest.mark.parametrize("line", [*COMMANDS[:3], "check FILE --deps --gpu 8.0"])
def test_a_fifo_or_device_is_refused_without_waiting(tmp_path, line):
    os.mkfifo(tmp_path / "fifo")
    for special in (tmp_path / "fifo", "/dev/zero"):
        done = run(*words_of(line, special), cwd=tmp_path)
        assert done.returncode == 2 and "not a regular file" in done.stderr


def test_a_fifo_or_device_in_a_folder_is_passed_over(file):
    os.mkfifo(file.with_name("libfifo.so"))
    file.with_name("libzero.so").symlink_to("/dev/zero")
    done = run("check", file.parent, "--gpu", "8.0")
    assert (done.returncode, done.stderr) == (0, "")


def test_an_endless_fleet_is_refused():
    done = run("check", "--targets", "sm_80", "--fleet", "/dev/zero")
    assert done.returncode == 2 and "not text" in done.stderr


@pytest.mark.parametrize("line", [*COMMANDS, "--help"])
def test_a_closed_pipe_and_a_full_disk(file, line):
    def finished(output):
        command = [KERNFIT, *words_of(line, file)]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, cwd=file.parent)
        os.close(output)
        return done.returncode, done.stderr

    reader, writer = os.pipe()
    os.close(reader)
    assert finished(writer) == (2, "")
    full = os.open("/dev/full", os.O_WRONLY)
    assert finished(full) == (2, "kernfit: cannot write the report: No space left on device\n")


def little_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def test_a_page_with_no_room_leaves_the_earlier_one(tmp_path, file):
    page = write(tmp_path, b"earlier", "out/page.html")
    done = run("check", file, "--gpu", "8.0", "--html", page, preexec_fn=little_room)
    assert done.returncode == 2 and f"{page}: cannot write" in done.stderr
    assert os.listdir(page.parent) == ["page.html"] and page.read_bytes() == b"earlier"


def test_a_page_replaces_what_a_link_leads_to_and_keeps_its_mode(tmp_path, file):
    page = write(tmp_path, b"earlier", "page.html")
    page.chmod(0o600)
    (tmp_path / "link.html").symlink_to(page)
    assert run("check", file, "--gpu", "8.0", "--html", tmp_path / "link.html").returncode == 0
    assert page.read_text().startswith("<!DOCTYPE") and page.stat().st_mode & 0o777 == 0o600


def test_extract_with_no_room_leaves_nothing(tmp_path, file):
    done = run("extract", file, "--output", tmp_path / "out", preexec_fn=little_room)
    assert done.returncode == 2 and "out: cannot write" in done.stderr and os.listdir(tmp_path / "out") == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_extract_leaves_nothing(tmp_path, file, ending):
    out = tmp_path / "out"
    with subprocess.Popen(
        [KERNFIT, "extract", file, "-", "--output", out],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as waiting:
        deadline = time.monotonic() + 30
        while not list(out.glob(".*/*")):
            assert time.monotonic() < deadline
            time.sleep(0.005)
        waiting.send_signal(ending)
        assert waiting.wait(30) == -ending
    assert os.listdir(out) == []


RAW = b"\x1b]0;<script>\"'&\xff\xc2\x9b\xe2\x80\xae\r\x07"
SHOWN = "\\x1b]0;<script>\"'&\\xff\\xc2\\x9b\\xe2\\x80\\xae\\x0d\\x07"


def hostile(label):
    return label.encode() + RAW


@pytest.fixture
def hostile_folder(tmp_path):
    missing = module("sm_70", [hostile("kernel").decode("latin-1")])
    binary = elf([(".nv_fatbin", module("sm_80") + missing), (hostile("section").decode("latin-1"), missing)])
    member = os.fsdecode(hostile("member"))
    files = {
        os.fsdecode(hostile("file")): binary,
        os.fsdecode(hostile("broken")) + ".so": binary[:100],
        "a.tar": tar_of({member: binary}),
        "lib.o": binary,
        os.fsdecode(hostile("package")) + "-1.dist-info/RECORD": with_record({"lib.o": b"", "triton": b""})[
            "demo-1.0.dist-info/RECORD"
        ],
    }
    folder = write_all(tmp_path / "in", files)
    needed = shared_library(tmp_path / ("soname" + "x" * len(RAW)))
    user = shared_library(folder / "user.so", needs=[needed])
    user.write_bytes(user.read_bytes().replace(needed.name.encode(), hostile("soname")))
    return folder


def expect_text(output, labels):
    assert all(character == "\n" or character.isprintable() for character in output)
    assert [label for label in labels.split() if label + SHOWN not in output] == []


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("check FILE --gpu 8.0 --verbose --modules --deps", "file broken member kernel package soname"),
        ("inspect FILE --verbose --images --kernels", "file broken member kernel section"),
        ("extract FILE", "broken"),
    ],
)
def test_names_stay_text(tmp_path, hostile_folder, line, labels):
    done = run(*words_of(line, hostile_folder), cwd=tmp_path)
    expect_text(done.stdout + done.stderr, labels)
    strings = []
    json.loads(
        run(*words_of(line, hostile_folder), "--json", cwd=tmp_path).stdout, object_hook=strings.append
    )
    expect_text(
        "\n".join(str(value) for each in strings for value in each.values() if isinstance(value, str)),
        "broken",
    )


def test_names_stay_text_in_a_page(tmp_path, hostile_folder):
    host = "host\x1b<script>"
    fleet = write(tmp_path, f"{record(host, T4)}\n{record('b', A100)}".encode())
    done = run("check", hostile_folder, "--deps", "--fleet", fleet, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_bytes().decode()
    assert "<script" not in page and "host\\x1b<script>" in done.stdout
    expect_text(html.unescape(page), "file broken member kernel package soname")
