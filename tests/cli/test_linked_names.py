"""--include and --exclude see every name that links give to a file."""

import ctypes
import os
import shutil
import subprocess
import zipfile

import pytest
from archives import Link, docker_of, tar_of
from forge import module
from verdicts import survey, write, write_all

OLD, NEW = module("sm_70"), module("sm_90")


def as_folder(folder, members):
    write_all(folder / "in", {name: data for name, data in members.items() if not isinstance(data, Link)})
    for name, link in members.items():
        if isinstance(link, Link) and link.hard:
            os.link(folder / "in" / link.target, folder / "in" / name)
        elif isinstance(link, Link):
            os.symlink(link.target, folder / "in" / name)
    return folder / "in"


def as_zip(folder, members):
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        for name, data in members.items():
            info = zipfile.ZipInfo(name)
            if isinstance(data, Link) and data.hard:
                data = members[data.target]
            elif isinstance(data, Link):
                info.external_attr, data = 0o120777 << 16, data.target
            archive.writestr(info, data)
    return folder / "a.zip"


def as_cpio(folder, members):
    if not shutil.which("cpio"):
        pytest.skip("cpio is not installed")
    names, inside = "\n".join(members).encode(), as_folder(folder, members)
    made = subprocess.run(["cpio", "-oH", "newc"], input=names, cwd=inside, capture_output=True, check=True)
    return write(folder, made.stdout, "a.cpio")


FORMS = {
    "folder": as_folder,
    "tar": lambda folder, members: write(folder, tar_of(members, "gz"), "a.tar.gz"),
    "image": lambda folder, members: write(folder, docker_of(members), "image.tar"),
    "zip": as_zip,
    "cpio": as_cpio,
}


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_file_is_read_if_any_of_its_names_is_wanted(tmp_path, form, hard):
    members = {"libold.so.1": OLD, "libold.so": Link("libold.so.1", hard), "libnew.so": NEW}
    path = FORMS[form](tmp_path, members)
    assert survey(path, "--include", "*.so") == ({"libold.so": "fails", "libnew.so": "native"}, {}, 1)
    assert survey(path, "--include", "*.so.1") == ({"libold.so.1": "fails"}, {}, 1)
    assert survey(path, "--exclude", "*.so.1") == ({"libold.so": "fails", "libnew.so": "native"}, {}, 1)
    assert survey(path, "--exclude", "libold*") == ({"libnew.so": "native"}, {}, 0)


@pytest.mark.parametrize("form", ["folder", "tar", "zip"])
def test_a_link_to_a_folder_names_the_files_in_it(tmp_path, form):
    path = FORMS[form](tmp_path, {"lib/old.so": OLD, "lib64": Link("lib"), "new.so": NEW})
    assert survey(path, "--include", "lib64") == ({"lib64/old.so": "fails"}, {}, 1)
    assert survey(path, "--exclude", "lib/old.so") == ({"new.so": "native"}, {}, 0)


@pytest.mark.parametrize("form", ["folder", "tar"])
def test_a_loop_of_links_ends(tmp_path, form):
    path = FORMS[form](tmp_path, {"a": Link("b"), "b": Link("a"), "old.so": OLD, "new.so": NEW})
    assert survey(path, "--include", "new.so") == ({"new.so": "native"}, {}, 0)


def obey_permissions():
    """Takes from root, for the next program that it starts, the two capabilities that override a mode."""
    drop_from_bounding_set = 24
    for capability in 1, 2:
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


def test_a_link_into_a_forbidden_folder_is_an_unreadable_input(tmp_path):
    secret = write(tmp_path, OLD, "secret/old.so")
    path = as_folder(tmp_path, {"new.so": NEW, "old.so": Link(secret)})
    secret.parent.chmod(0)
    verdicts, errors, status = survey(path, preexec_fn=obey_permissions)
    secret.parent.chmod(0o700)
    assert (verdicts, status) == ({"new.so": "native"}, 2) and "Permission denied" in errors["old.so"]
