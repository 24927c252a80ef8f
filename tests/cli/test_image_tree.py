"""An image's layers make the tree that umoci unpacks, in whatever form the image comes."""

import gzip
import json
import os
import random
import shutil
import subprocess
import tarfile

import forge
import pytest
from command import run, run_json
from container_images import entry, link, make_image, unpacked
from hosts import call

SEEDS = int(os.environ.get("KERNFIT_IMAGE_SEEDS", "12"))
ARCHES = [50, 52, 60, 61, 70, 75, 80, 86, 89, 90]


def marked(number):
    """A file whose targets spell its number."""
    return forge.module(" ".join(f"sm_{arch}" for bit, arch in enumerate(ARCHES) if number >> bit & 1))


def found(place, **options):
    report, status = run_json("inspect", place, **options)
    assert status == 0, report["errors"]
    return {
        each["path"][len(str(place)) + 1 :]: json.dumps(each["targets"], sort_keys=True)
        for each in report["files"]
    }


def random_layers(seed):
    chance = random.Random(seed)
    numbers = iter(range(1, 1000))

    def folder(most=2):
        return "".join(f"{chance.choice('abc')}/" for _ in range(chance.randint(0, most)))

    def layer():
        own = []
        for _ in range(chance.randint(3, 12)):
            kind = chance.choices(["file", "folder", "link", "hard", "gone", "opaque"], [9, 2, 3, 2, 3, 1])[0]
            place = chance.choice(["", "", "./", "/", "../"]) + folder()
            if kind == "file":
                own.append(entry(place + chance.choice("fgh"), marked(next(numbers))))
            elif kind == "folder":
                own.append(entry(place + chance.choice("abcf"), kind=tarfile.DIRTYPE))
            elif kind == "link":
                target = chance.choice(["/", "../", "../../../", ""]) + folder(1) + chance.choice("abcd")
                own.append(link(place + chance.choice("abcf"), target))
            elif kind == "hard":
                own.append(entry(place + "t", marked(next(numbers))))
                own.append(link(folder() + chance.choice("fgh"), place + "t", hard=True))
            else:
                own.append(
                    entry(place + (".wh..wh..opq" if kind == "opaque" else ".wh." + chance.choice("abcfgt")))
                )
        return own

    return [layer() for _ in range(chance.randint(2, 4))]


def test_random_stacks_give_the_tree_that_umoci_unpacks(tmp_path):
    compared = 0
    for seed in range(SEEDS):
        image = make_image(tmp_path / f"seed{seed}", *random_layers(seed))
        try:
            root = unpacked(image)
        except AssertionError:  # Its links lead in a circle, or a hard link to nothing.
            continue
        compared += 1
        files = [each for each in root.rglob("*") if not each.is_symlink() and each.is_file()]
        real = {str(each.relative_to(root)): each for each in files}
        ours = found(image)
        assert set(ours) <= set(real), seed
        assert sorted(real[name].stat().st_ino for name in ours) == sorted(
            {each.stat().st_ino for each in files}
        ), seed
        if ours:
            report = run_json("inspect", *(real[name] for name in ours))[0]
            assert [json.dumps(each["targets"], sort_keys=True) for each in report["files"]] == list(
                ours.values()
            ), seed
    assert compared > SEEDS / 2


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return make_image(
        tmp_path_factory.mktemp("image") / "layout",
        [entry("usr/lib/old.bin", marked(1)), entry("tmp/gone.bin", marked(2)), link("lib", "usr/lib")],
        [entry("lib/old.bin", marked(3)), entry("lib/new.bin", marked(4)), entry(".wh.tmp")],
    )


def converted(image, transport, path, *options):
    name = f"{path}:app:1" if transport == "docker-archive" else path
    call("skopeo", "--insecure-policy", "copy", "-q", *options, f"oci:{image}:1", f"{transport}:{name}")
    return path


def test_every_form_gives_the_same_files(image, tmp_path):
    expected = found(unpacked(image))
    assert set(expected) == {"usr/lib/old.bin", "usr/lib/new.bin"}
    forms = [
        image,
        f"oci:{image}:1",
        converted(image, "oci", tmp_path / "zstd", "--dest-compress-format=zstd"),
    ]
    forms += [converted(image, each, tmp_path / each) for each in ("oci-archive", "docker-archive", "dir")]
    (tmp_path / "saved.tgz").write_bytes(gzip.compress((tmp_path / "docker-archive").read_bytes()))
    (tmp_path / "opened").mkdir()
    call("tar", "-C", tmp_path / "opened", "-xf", tmp_path / "docker-archive")
    for form in *forms, tmp_path / "saved.tgz", tmp_path / "opened":
        assert found(form) == expected, form
    for archive in "oci-archive", "docker-archive":
        with subprocess.Popen(["cat", tmp_path / archive], stdout=subprocess.PIPE) as piped:
            assert found("-", stdin=piped.stdout) == expected


@pytest.mark.parametrize("transport", ["oci-archive", "docker-archive"])
def test_a_layer_with_another_digest_never_passes(image, tmp_path, transport):
    path = converted(image, transport, tmp_path / "image.tar")
    data = bytearray(path.read_bytes())
    # Neither the time in gzip's header nor a file's contents in a tar file has a checksum.
    data[data.index(b"\x1f\x8b\x08") + 4 if transport == "oci-archive" else data.index(marked(4)) + 100] ^= 1
    path.write_bytes(data)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as piped:
        results = [run("check", "-", "--gpu", "a100", stdin=piped.stdout)]
    for done in *results, run("check", path, "--gpu", "a100"), run("doctor", path, "--gpu", "a100"):
        assert done.returncode == 2 and "its digest is sha256:" in done.stdout + done.stderr


def test_a_layout_that_lacks_a_blob_never_passes(image, tmp_path):
    for blob in (image / "blobs/sha256").iterdir():
        copy = shutil.copytree(image, tmp_path / blob.name)
        call("umoci", "gc", "--layout", copy)
        if (copy / "blobs/sha256" / blob.name).exists():
            (copy / "blobs/sha256" / blob.name).unlink()
            for command in "check", "doctor":
                done = run(command, copy, "--gpu", "a100")
                assert done.returncode == 2 and "lacks" in done.stdout + done.stderr


@pytest.mark.parametrize("command", ["check", "doctor"])
def test_a_bare_name_gets_a_hint_and_a_reference_needs_a_tool(tmp_path, command):
    done = run(command, "example/app:1", "--gpu", "a100", env={"PATH": str(tmp_path)})
    assert done.returncode == 2 and "docker://example/app:1" in done.stdout + done.stderr
    for reference, tools in (
        ("docker://127.0.0.1/app", "skopeo, crane, podman or docker"),
        ("docker-daemon:app", "docker or"),
    ):
        done = run(command, reference, "--gpu", "a100", env={"PATH": str(tmp_path)})
        assert done.returncode == 2 and f"install {tools}" in done.stdout + done.stderr
