"""A large member of an archive passes through a temporary file."""

import resource
import signal

import pytest
from archives import tar_of, zip_of
from command import run_json
from forge import module, shared_library
from verdicts import survey, write


@pytest.fixture(scope="module")
def large_library(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.so"
    return shared_library(path, module("sm_80"), data=bytes(20 << 20)).read_bytes()


@pytest.fixture
def wheel(tmp_path, large_library):
    return write(tmp_path, zip_of({"large.so": large_library, "small.so": module("sm_90")}), "a.whl")


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10 << 20, 10 << 20))


def test_nothing_is_left_in_the_temporary_folder(tmp_path, wheel):
    folder = tmp_path / "temporary"
    folder.mkdir()
    assert survey(wheel, env={"TMPDIR": str(folder)}) == ({"large.so": "fails", "small.so": "native"}, {}, 1)
    assert not list(folder.iterdir())


def test_a_full_disk_is_an_error_that_names_the_folder(tmp_path, wheel):
    folder = tmp_path / "temporary"
    folder.mkdir()
    verdicts, errors, status = survey(wheel, env={"TMPDIR": str(folder)}, preexec_fn=limit_file_size)
    assert (verdicts, status) == ({"small.so": "native"}, 2)
    assert f"cannot write a temporary copy in {folder}" in errors["large.so"]
    assert not list(folder.iterdir())


def test_memory_serves_where_there_is_no_temporary_folder(tmp_path, wheel):
    found = survey(wheel, env={"TMPDIR": str(tmp_path / "absent")}, preexec_fn=limit_file_size)
    assert found == ({"large.so": "fails", "small.so": "native"}, {}, 1)


def test_a_member_with_a_long_string_table_keeps_its_needed_runtime(tmp_path):
    runtime = shared_library(tmp_path / "libcudart.so.13")
    names = write(tmp_path, "".join(f"{'s' * 50_000}{n} = 0;\n" for n in range(400)).encode(), "names.ld")
    library = shared_library(tmp_path / "a.so", module("sm_90"), needs=[runtime, names])
    assert library.stat().st_size > 20_000_000
    archive = write(tmp_path, tar_of({"a.so": library.read_bytes()}, "zst"), "a.tar.zst")
    for path in library, archive:
        (result,) = run_json("check", path, "--gpu", "9.0", "--driver", "12.8")[0]["results"]
        assert (result["verdict"], result["reasons"]) == ("fails", ["driver-too-old"])
