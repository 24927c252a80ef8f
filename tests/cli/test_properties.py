"""What must hold of any file, tried on seeded random ones."""

import random

import pytest
from archives import ar_of, docker_of, tar_of, zip_of
from command import run_json
from forge import container, entry, host_object
from traps import behind_a_false_fatbin
from verdicts import survey, write, write_all

TARGETS = [f"sm_{arch}" for arch in (70, 75, 80, 86, 89, 90, "90a", 100, "100a", "100f", 103, 120, "120f")]
TARGETS += [f"compute_{arch}" for arch in (70, 80, 86, 90, "90a", "100f", 120)] + ["lto_80"]
# Stated here, so that the test does not rest on the rule that it checks.
MISFITS = {
    "8.6": "sm_70 sm_75 sm_89 sm_90 sm_90a sm_120 compute_90 compute_100f lto_80",
    "9.0": "sm_75 sm_80 sm_89 sm_100 sm_100f compute_100f compute_120 lto_80",
    "10.3": "sm_90 sm_100a sm_120 sm_120f compute_90a compute_120 lto_80",
}


def random_entry(chance, targets=TARGETS, kernels=("kernel",)):
    target = chance.choice(targets)
    toolkit = chance.choice(["12.9", "13.0", "13.1"] if "_1" in target else ["11.8", "12.4", "13.1"])
    return entry(target, kernels, toolkit, compression=chance.choice([None, "lz4", "zstd"]))


@pytest.mark.parametrize("gpu", MISFITS)
@pytest.mark.parametrize("options", ["", "--driver 13.0", "--jit force", "--jit off"])
def test_an_image_that_does_not_fit_never_changes_which_one_loads(tmp_path, gpu, options):
    chance = random.Random(gpu + options)
    modules = [[random_entry(chance) for _ in range(chance.randint(1, 5))] for _ in range(200)]
    places = [chance.randint(0, len(entries)) for entries in modules]
    grown = [
        [*entries[:at], random_entry(chance, MISFITS[gpu].split()), *entries[at:]]
        for entries, at in zip(modules, places)
    ]

    def loads(modules):
        file = write(tmp_path, b"".join(container(*entries) for entries in modules))
        return run_json("check", file, "--gpu", gpu, "--modules", *options.split())[0]["results"][0]["loads"]

    before = loads(modules)
    assert sum(image is not None for image in before) > 20
    assert loads(grown) == [
        image if image is None else image + (at <= image) for image, at in zip(before, places)
    ]


def random_binary(chance):
    def module(number):
        kernels = [f"kernel{number}"] * (chance.random() < 0.8)
        return container(*(random_entry(chance, kernels=kernels) for _ in range(chance.randint(1, 4))))

    modules = [module(number) for number in range(chance.randint(1, 4))]
    return chance.choice([b"".join(modules), host_object(*modules[1:], unregistered=modules[:1])])


PACKERS = {"zip": zip_of, "tar": lambda files: tar_of(files, "zst"), "docker": docker_of}
PACKERS["ar in a zip in a tar"] = lambda files: tar_of(
    {"z": zip_of({name: ar_of({"o": data}) for name, data in files.items()})}
)


@pytest.mark.parametrize("kind", PACKERS)
def test_an_archive_gives_the_answers_of_its_files(tmp_path, kind):
    """The fuzz target `binary` compares disk with memory."""
    chance = random.Random(kind)
    files = {f"file{number:03}": random_binary(chance) for number in range(60)}

    def answers(path, **options):
        report, _ = run_json(
            "check", path, "--gpu", "7.5,8.6,9.0,12.0", "--driver", "12.9", "--modules", **options
        )
        assert report["errors"] == []
        return [{**result, "path": None} for result in report["results"]]

    on_disk = answers(write_all(tmp_path / "in", files))
    assert {result["verdict"] for result in on_disk} >= {"native", "jit", "partial", "fails"}
    archive = write(tmp_path, PACKERS[kind](files))
    with archive.open() as piped:
        assert answers(archive) == answers("-", stdin=piped) == on_disk


@pytest.mark.parametrize("section", [".nv_fatbin", ".rodata"])
def test_a_false_fatbin_hides_nothing_in_an_archive(tmp_path, section):
    data = behind_a_false_fatbin(17 << 20, section)
    assert survey(write(tmp_path, data), "--strict", gpu="8.0") == ({"": "partial"}, {}, 1)
    archive = write(tmp_path, tar_of({"a": data}, "zst"))
    assert survey(archive, "--strict", gpu="8.0") == ({"a": "partial"}, {}, 1)
