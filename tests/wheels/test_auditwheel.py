"""A slimmed wheel goes through `auditwheel repair`, as it would in a packager's release."""

import os
import sys
import zipfile

import pytest
from archives import with_record, zip_of
from bulky import bulky
from command import run
from hosts import build, call, containers, shown

MODULES = [bulky("sm_75 sm_80 sm_90 compute_90", name, 60_000) for name in ("one", "two")]
METADATA = {
    "p-1.dist-info/METADATA": b"Metadata-Version: 2.1\nName: p\nVersion: 1\n",
    "p-1.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n",
}


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_a_slimmed_library_loads_after_its_dependency_is_vendored(tmp_path, linker):
    dependency = tmp_path / "libdependency.so"
    call("cc", "-shared", "-xc", "-", "-Wl,-soname,libdependency.so", "-o", dependency, input=b"int value;")
    library = build(tmp_path / "ops.so", MODULES, linker=linker, flags=["-Wl,--no-as-needed", dependency])
    wheel = tmp_path / "p-1-py3-none-linux_x86_64.whl"
    wheel.write_bytes(zip_of(with_record({"p/ops.so": library.read_bytes(), **METADATA}, "p-1")))
    assert run("slim", wheel, "--gpu", "9.0", "--in-place").returncode == 0

    env = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    call(sys.executable, "-m", "auditwheel", "repair", wheel, "--wheel-dir", tmp_path / "repaired", env=env)
    dependency.unlink()
    (repaired,) = (tmp_path / "repaired").iterdir()
    with zipfile.ZipFile(repaired) as archive:
        archive.extractall(tmp_path / "installed")
    assert list((tmp_path / "installed/p.libs").glob("libdependency-*.so"))
    kept = [[entries[2]] for entries in containers(b"".join(MODULES))]
    assert shown(tmp_path / "installed/p/ops.so", "library") == kept
    assert "slimmed for 9.0" in run("check", repaired, "--gpu", "8.0").stdout
