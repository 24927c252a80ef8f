"""`doctor` judges an image as it would start."""

import hashlib
import io
import json
import random
import re
import shutil
import subprocess
import tarfile

import forge
import pytest
from archives import tar_of
from command import run, run_json
from forged_environments import NEUTRAL, WIDE, Environment, library, only_finding, statuses
from hosts import call
from packed import sif_of
from verdicts import write

BASE_IMAGE = "cuda>=12.8 brand=tesla,driver>=535,driver<536 brand=nvidia,driver>=535,driver<536"


def program(path, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["cc", "-xc", "-", "-xnone", "-o", path, "-Wl,--no-as-needed", *flags],
        input=b"int main() {}",
        check=True,
    )
    return path


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """It has a C library, and a program that does not use the GPU."""
    root = tmp_path_factory.mktemp("base")
    write(root, b"ID=debian\n", "etc/os-release")
    listed = subprocess.run(["ldd", program(root / "usr/bin/server")], capture_output=True, text=True).stdout
    for path in re.findall(r"/\S+", listed):
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    return root


def layer_of(folder):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        archive.add(folder, ".")
    return out.getvalue()


def write_layout(path, *platforms):
    """Each platform is its architecture, its settings and its layers. umoci would be slow."""

    def blob(kind, data, **more):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        write(path, data, f"blobs/sha256/{hashlib.sha256(data).hexdigest()}")
        return {
            "mediaType": f"application/vnd.oci.image.{kind}",
            "digest": f"sha256:{hashlib.sha256(data).hexdigest()}",
            "size": len(data),
            **more,
        }

    def manifest(architecture, settings, layers):
        platform = {"architecture": architecture, "os": "linux"}
        layers = [blob("layer.v1.tar", each) for each in layers]
        rootfs = {"type": "layers", "diff_ids": [each["digest"] for each in layers]}
        config = blob("config.v1+json", {**platform, "config": settings, "rootfs": rootfs})
        named = {"org.opencontainers.image.ref.name": "1"}
        return blob(
            "manifest.v1+json",
            {"schemaVersion": 2, "config": config, "layers": layers},
            platform=platform,
            annotations=named,
        )

    write(
        path,
        json.dumps({"schemaVersion": 2, "manifests": [manifest(*each) for each in platforms]}).encode(),
        "index.json",
    )
    write(path, b'{"imageLayoutVersion": "1.0.0"}', "oci-layout")
    return path


class Image:
    def __init__(self, folder, base):
        self.folder, self.base, self.top, self.count = folder, base, folder / "top", 0
        self.top.mkdir()

    def install(self, targets=WIDE, prefix="opt/venv", **options):
        env = Environment(self.top / prefix)
        env.install("solver", "1", {"solver/_C.so": library("_C.so", targets, **options)})
        return env

    def build(self, command=(), **variables):
        self.count += 1
        settings = {"Env": [f"{name}={value}" for name, value in variables.items()], "Cmd": list(command)}
        return write_layout(
            self.folder / f"image{self.count}", ("amd64", settings, [layer_of(self.base), layer_of(self.top)])
        )


@pytest.fixture
def image(tmp_path, base):
    return Image(tmp_path, base)


def doctor(place, gpu="A100", driver=None, *options):
    machine = ["--gpu", gpu] if gpu else []
    report, status = run_json(
        "doctor", place, *machine, *(["--driver", driver] if driver else []), *options, env=NEUTRAL
    )
    return {**report, "exit": status}


def substance(report):
    return (
        report["exit"],
        report["packages"],
        [(each["kind"], each["message"], each["command"]) for each in report["findings"]],
    )


def test_every_form_gives_the_same_diagnosis(image, tmp_path):
    """Nothing below /usr/share is kept in the pass, so those reads come late, and far into the layer."""
    chance = random.Random(1)
    image.install("sm_70", data=chance.randbytes(600_000), needs=["libextra.so.1"])
    env = image.install(prefix="usr/share/app")
    for number in range(5):
        write(
            image.top,
            f"../../../../../opt/more{number}\n".encode(),
            env.site.relative_to(image.top) / f"{number}.pth",
        )
    other = Environment(tmp_path / "other")
    other.install("late", "2", {"late/_C.so": library("_C.so", "sm_70")})
    shutil.copytree(other.site, image.top / "usr/opt/more4")
    write(image.top, chance.randbytes(5000) * 4000, "srv/filler")
    write(image.top, library("libextra.so.1"), "opt/extra/libextra.so.1")
    layout = image.build(LD_LIBRARY_PATH="/opt/extra")
    expected = doctor(layout)
    assert statuses(expected)["late"] == "broken" and "libextra" not in json.dumps(expected)
    copy = ["skopeo", "--insecure-policy", "copy", "-q", f"oci:{layout}:1"]
    call(*copy, "--dest-compress-format=gzip", "--dest-compress-level=1", f"oci-archive:{tmp_path}/gzip")
    call(*copy, "--dest-compress-format=zstd", f"oci:{tmp_path}/zstd")
    call(*copy, f"docker-archive:{tmp_path}/saved")
    call("gzip", "-1k", tmp_path / "saved")
    call("umoci", "unpack", "--rootless", "--image", f"{layout}:1", tmp_path / "bundle")
    write(tmp_path, b"LD_LIBRARY_PATH=/opt/extra\n", "bundle/rootfs/etc/environment")
    squash = ["mksquashfs", tmp_path / "bundle/rootfs"]
    call(*squash, tmp_path / "enroot", "-comp", "lz4", "-b", "4096")
    write(
        tmp_path,
        b'export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-"/opt/extra"}"\n',
        "bundle/rootfs/.singularity.d/env/10-docker.sh",
    )
    call(*squash, tmp_path / "part", "-comp", "lz4")
    write(tmp_path, sif_of((tmp_path / "part").read_bytes()), "sif")
    for form in "gzip", "zstd", "saved", "saved.gz", "bundle", "bundle/rootfs", "enroot", "sif":
        assert substance(doctor(tmp_path / form)) == substance(expected), form


def test_the_loaders_cache_is_made_anew_and_a_fix_is_a_line_for_a_dockerfile(image):
    env = image.install(needs=["libextra.so.1"])
    write(image.top, library("libextra.so.1"), "opt/extra/libextra.so.1")
    write(image.top, b"", "etc/ld.so.conf")
    call(shutil.which("ldconfig", path="/sbin:/usr/sbin:/usr/bin"), "-r", image.top)
    assert doctor(image.build())["exit"] == 1
    write(image.top, b"/opt/extra\n", "etc/ld.so.conf")
    assert doctor(image.build())["exit"] == 0
    env.install("other", "1", {"other/_C.so": library("_C.so", WIDE, needs=["libcublas.so.12"])})
    lines = only_finding(doctor(image.build()), "missing-library")["command"].splitlines()
    assert lines[0].startswith("RUN /opt/venv/bin/python -m pip install") and "nvidia-cublas-cu12" in lines[0]
    assert all(line.startswith(("RUN ", "ENV ")) for line in lines)
    for installer in env.site.glob("*.dist-info/INSTALLER"):
        installer.write_text("uv")
    assert "The image has no uv" in only_finding(doctor(image.build()), "missing-library")["fix"]
    write(image.top, b"#!/bin/sh\n", "usr/local/bin/uv").chmod(0o755)
    assert only_finding(doctor(image.build()), "missing-library")["fix"].endswith("In a Dockerfile:")


@pytest.mark.parametrize(
    ("variables", "gpu", "driver", "outcome"),
    [
        ({"NVIDIA_REQUIRE_CUDA": BASE_IMAGE}, "A100", "570.86.10", None),
        ({"NVIDIA_REQUIRE_CUDA": BASE_IMAGE}, "A100", None, None),
        ({"NVIDIA_REQUIRE_CUDA": BASE_IMAGE}, "A100", "535", None),
        ({"NVIDIA_REQUIRE_CUDA": BASE_IMAGE}, "A100", "550.54.15", "error"),
        ({"NVIDIA_REQUIRE_CUDA": BASE_IMAGE}, "RTX 3090", "535.104.05", "error"),
        ({"NVIDIA_REQUIRE_CUDA": BASE_IMAGE}, "RTX A6000", "535.104.05", "warning"),
        ({"NVIDIA_REQUIRE_CUDA": BASE_IMAGE, "NVIDIA_DISABLE_REQUIRE": "true"}, "A100", "550", None),
        ({"NVIDIA_REQUIRE_CUDA": BASE_IMAGE, "NVIDIA_DISABLE_REQUIRE": "yes"}, "A100", "550", "error"),
        ({"NVIDIA_REQUIRE_CUDA": "cuda>=12.10"}, "A100", "570", "error"),
        ({"NVIDIA_REQUIRE_DRIVER": "driver>=550.90"}, "A100", "550", "warning"),
        ({"NVIDIA_REQUIRE_DRIVER": "driver>=550.90"}, "A100", "550.127.05", None),
        ({"NVIDIA_REQUIRE_ARCH": "arch>=9.0"}, "A100", None, "error"),
        ({"NVIDIA_REQUIRE_OTHER": "memory>=9"}, "A100", None, "error"),
        ({"NVIDIA_REQUIRE_JETPACK": "csv-mounts=all"}, "A100", None, None),
        ({"CUDA_VERSION": "12.8.1"}, "A100", "550", "error"),
        ({"CUDA_VERSION": "12.8.1", "NVIDIA_REQUIRE_CUDA": "cuda>=12.0"}, "A100", "550", None),
    ],
)
def test_requirements_hold_for_doctor_and_check(tmp_path, solver, variables, gpu, driver, outcome):
    settings = {"Env": [f"{name}={value}" for name, value in variables.items()]}
    layout = write_layout(tmp_path / "image", ("amd64", settings, solver))
    report = doctor(layout, gpu, driver)
    checked, status = run_json("check", layout, "--gpu", gpu, *(["--driver", driver] if driver else []))
    assert report["exit"] == status == (outcome == "error")
    assert [each["severity"] for each in report["findings"]] == [outcome] * bool(outcome)
    for words in [each["message"] for each in report["findings"]] + checked["notes"]:
        assert "depends on the node's runtime" in words and "The code itself would run." in words
    assert len(checked["notes"]) == bool(outcome)


@pytest.fixture(scope="module")
def solver(tmp_path_factory, base):
    image = Image(tmp_path_factory.mktemp("solver"), base)
    image.install()
    return [layer_of(base), layer_of(image.top)]


def test_check_finds_the_requirement_in_forms_that_have_no_manifest(tmp_path, solver):
    layout = write_layout(tmp_path / "image", ("amd64", {"Env": ["NVIDIA_REQUIRE_CUDA=cuda>=12.8"]}, solver))
    call("umoci", "unpack", "--rootless", "--image", f"{layout}:1", tmp_path / "bundle")
    write(tmp_path, b"NVIDIA_REQUIRE_CUDA=cuda>=12.8\n", "bundle/rootfs/etc/environment")
    call("mksquashfs", tmp_path / "bundle/rootfs", tmp_path / "enroot", "-comp", "lz4", "-mem", "64M")
    for form in "bundle", "enroot":
        assert [
            run("check", tmp_path / form, "--gpu=a100", f"--driver={each}").returncode for each in (550, 570)
        ] == [1, 0]


def test_a_condition_is_lifted_only_for_code_that_would_run(image):
    image.install("sm_80")
    layout = image.build(NVIDIA_REQUIRE_CUDA=BASE_IMAGE)
    finding = only_finding(doctor(layout, "A100", "550"), "container")
    assert (
        finding["command"] == 'ENV NVIDIA_DISABLE_REQUIRE="1"'
        and "docker run -e NVIDIA_DISABLE_REQUIRE=1" in finding["fix"]
    )
    report = json.dumps(doctor(layout, "T4", "550"))
    assert "does not pass there either" in report and "DISABLE" not in report


def add_compat(image):
    folder = image.top / "usr/local/cuda-13.2/compat"
    folder.mkdir(parents=True)
    forge.compat_driver(folder).rename(folder / "libcuda.so.595.45.04")
    (folder / "libcuda.so.1").symlink_to("libcuda.so.595.45.04")
    (image.top / "usr/local/cuda").symlink_to("/usr/local/cuda-13.2")


def test_cuda_compat_counts_where_the_toolkit_would_use_it(image):
    image.install("sm_80", toolkit="13.0")
    assert doctor(image.build(), "A100", "535")["exit"] == 1
    add_compat(image)
    layout = image.build()
    assert (
        "cuda-compat 13.2"
        in only_finding(doctor(layout, "A100", "535"), "driver-too-old", "warning")["message"]
    )
    assert doctor(layout, "A100", "550")["exit"] == doctor(layout, "RTX 3090", "535")["exit"] == 1
    assert doctor(layout, "A100", "610")["findings"] == []


def test_cuda_compat_that_is_forced_on_every_driver(image):
    image.install()
    add_compat(image)
    layout = image.build(LD_LIBRARY_PATH="/opt/lib:/usr/local/cuda/compat")
    finding = only_finding(doctor(layout, "A100", "610"), "container")
    assert "error 803" in finding["message"] and finding["command"] == 'ENV LD_LIBRARY_PATH="/opt/lib"'
    assert "error 804" in only_finding(doctor(layout, "RTX 3090", "570"), "container")["message"]
    only_finding(doctor(layout, "A100", "570"), "container", "warning")
    write(image.top, b"include ld.so.conf.d/*.conf\n", "etc/ld.so.conf")
    write(image.top, b"/usr/lib/x86_64-linux-gnu\n", "etc/ld.so.conf.d/x86_64-linux-gnu.conf")
    late = write(image.top, b"/usr/local/cuda/compat/\n", "etc/ld.so.conf.d/z.conf")
    assert doctor(image.build(), "A100", "610")["findings"] == []
    late.rename(late.with_name("00-cuda.conf"))
    edit, refresh = only_finding(doctor(image.build(), "A100", "610"), "container")["command"].splitlines()
    subprocess.run(
        edit.removeprefix("RUN ").replace(" /etc/", " etc/"), shell=True, cwd=image.top, check=True
    )
    assert refresh == "RUN ldconfig" and doctor(image.build(), "A100", "610")["findings"] == []


def test_the_drivers_libraries_come_by_capability(image):
    image.install(needs=["libnvcuvid.so.1"])
    assert (
        only_finding(doctor(image.build()), "container")["command"]
        == 'ENV NVIDIA_DRIVER_CAPABILITIES="compute,utility,video"'
    )
    for value, status in ("compute,video", 0), ("all", 0), ("video", 1), ("compute,video,vidoe", 1):
        assert doctor(image.build(NVIDIA_DRIVER_CAPABILITIES=value))["exit"] == status
    assert doctor(image.build(CUDA_VERSION="12.0"))["exit"] == 0


def test_a_program_does_not_pass_by_the_libraries_of_its_base(image):
    write(image.top, library("libcublas.so.12", WIDE), "usr/local/cuda/lib64/libcublas.so.12")
    assert doctor(image.build(["bash"]))["exit"] == 2
    write(image.top, library("libtransport_cuda.so", WIDE), "opt/transport/libtransport_cuda.so")
    for command in ["server", "serve"], ["/bin/sh", "-c", "exec /usr/bin/server"]:
        report = doctor(image.build(command))
        assert only_finding(report, "cpu-only")["package"] == "server"
    write(image.top, library("libggml-cuda.so", WIDE), "usr/lib/server/cuda_v12/libggml-cuda.so")
    assert doctor(image.build(["server", "serve"]))["exit"] == 0


def test_each_machine_of_a_fleet_gets_its_own_platform(tmp_path, solver):
    code = forge.module("sm_70")
    arm = tar_of(
        {
            "opt/venv/pyvenv.cfg": b"",
            "opt/venv/lib/python3.11/site-packages/solver/k.fatbin": code,
            "opt/venv/lib/python3.11/site-packages/solver-1.dist-info/RECORD": b"solver/k.fatbin,,\n",
        }
    )
    old = {"Env": ["NVIDIA_REQUIRE_CUDA=cuda>=12.8"]}
    layout = write_layout(tmp_path / "image", ("arm64", old, [arm]), ("amd64", {}, solver))
    assert doctor(layout, "A100", "550")["findings"] == []
    fleet = write(
        tmp_path, b"host,gpu,driver,arch\nintel,A100,550,x86_64\ngrace,GH200,550,aarch64\n", "fleet.csv"
    )
    text = run("doctor", layout, "--fleet", fleet).stdout
    assert (
        "1 can run it, 1 cannot" in text and "grace" in text and "cuda>=12.8" in text and "intel" not in text
    )


def test_the_python_that_starts_lacks_the_packages(image):
    env = image.install()
    (env.prefix / "bin/python").unlink()
    (env.prefix / "bin/python").symlink_to("/usr/bin/python3.11")
    shutil.copy(image.base / "usr/bin/server", write(image.top, b"", "usr/bin/python3.11"))
    (image.top / "usr/bin/python").symlink_to("python3.11")
    write(image.top, b"", "usr/lib/python3.11/os.py")
    finding = only_finding(doctor(image.build(["python", "app.py"])), "container", "warning")
    assert finding["command"] == 'ENV PATH="/opt/venv/bin${PATH:+:$PATH}"'
    assert doctor(image.build(["python", "app.py"], PATH="/opt/venv/bin:/usr/bin"))["findings"] == []
