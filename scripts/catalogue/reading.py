"""Reads a wheel once. A reading is small, and holds all that the wheel's row is made from."""

import json
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

Reading = dict


def report_of(kernfit: Path, *arguments: str | Path) -> dict:
    done = subprocess.run([kernfit, *arguments, "--json"], capture_output=True, text=True, check=False)
    if not done.stdout:
        raise OSError(f"kernfit gave no report: {done.stderr}")
    return json.loads(done.stdout)


def files_agree(files: list[dict]) -> bool:
    """Whether each GPU runs all of the files or none, so that the rules across files have nothing to decide."""
    runs = {
        frozenset(each["gpu"] for each in file["supports"] if each["verdict"] in ("native", "jit"))
        for file in files
    }
    return len(runs) < 2


def needs_of(wheel: zipfile.ZipFile, files: list[dict]) -> list[str]:
    """The libraries that the files with device code link with."""
    needs = set()
    for member in {file["path"] for file in files if file["format"] in ("elf", "pe")} & {*wheel.namelist()}:
        with tempfile.TemporaryDirectory() as folder:
            command = ["objdump", "--private-headers", wheel.extract(member, folder)]
            headers = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
            needs.update(re.findall(r"(?:NEEDED|DLL Name:) +(\S+)", headers.stdout))
    return sorted(needs)


def read_wheel(kernfit: Path, path: Path, with_needs: bool) -> Reading:
    report = report_of(kernfit, "inspect", path)
    results = (
        [] if files_agree(report["files"]) else report_of(kernfit, "check", path, "--gpu=all")["results"]
    )
    for each in (*report["files"], *results):
        each["path"] = each["path"].removeprefix(f"{path}/")
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
        (metadata,) = (name for name in names if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        headers = wheel.read(metadata).decode(errors="replace").replace("\r", "").partition("\n\n")[0]
        needs = needs_of(wheel, report["files"]) if with_needs else []
    kept = ("path", "gpu", "verdict", "oldest_driver", "expected_gap", "optional", "reason")
    return {
        "filename": path.name,
        "metadata": headers,
        "libraries": [name for name in names if re.search(r"\.(so(\.\d+)*|dll|pyd)$", name)],
        "needs": needs,
        "files": report["files"],
        "results": [{key: each[key] for key in kept} for each in results],
        "errors": report["errors"],
    }
