"""`doctor` on a uv.lock of 500 packages, for one machine and for 10,000."""

from __future__ import annotations

import hashlib
import itertools
import tempfile
from pathlib import Path

from measure import KERNFIT, report, seconds_of

GPUS = ("GTX 1080", "V100", "T4", "A100", "A10", "L4", "H100", "B200", "RTX 4090", "RTX 5090")
DRIVERS = ("535.104.05", "550.54.15", "570.86.10", "580.65.06")
GPU_PACKAGES = {
    "torch": "2.16.0",
    "torchvision": "0.29.2",
    "triton": "3.9.0",
    "nvidia-cudnn-cu13": "9.29.0.40",
}


def file_entry(name: str) -> str:
    digest = hashlib.sha256(name.encode()).hexdigest()
    return (
        f'{{ url = "https://index.test/packages/{digest}/{name}", hash = "sha256:{digest}", size = 123456, '
        'upload-time = "2027-01-02T03:04:05.678Z" }'
    )


def table(name: str, version: str, needs: list[str], wheels: int) -> str:
    tags = [f"cp3{each}-cp3{each}-manylinux_2_28_x86_64" for each in range(wheels)] or ["py3-none-any"]
    return "".join(
        [
            f'[[package]]\nname = "{name}"\nversion = "{version}"\n',
            'source = { registry = "https://index.test/simple" }\ndependencies = [\n',
            *(f'    {{ name = "{each}" }},\n' for each in needs),
            f"]\nsdist = {file_entry(f'{name}.tar.gz')}\nwheels = [\n",
            *(f"    {file_entry(f'{name}-{version}-{tag}.whl')},\n" for tag in tags),
            "]\n\n",
        ]
    )


def lock_of(count: int) -> str:
    """As in real locks, a quarter of the packages are compiled, and have some forty wheels each."""
    names = [f"package-{number}" for number in range(count - len(GPU_PACKAGES))]
    direct = "".join(f'    {{ name = "{each}" }},\n' for each in (names[0], *GPU_PACKAGES))
    text = 'version = 1\nrequires-python = ">=3.12"\n\n[[package]]\nname = "demo"\nversion = "1"\n'
    text += f'source = {{ virtual = "." }}\ndependencies = [\n{direct}]\n\n'
    text += "".join(
        table(name, "1", names[i + 1 : i + 4], 0 if i % 4 else 40) for i, name in enumerate(names)
    )
    return text + "".join(table(name, version, [], 20) for name, version in GPU_PACKAGES.items())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        lock, fleet = Path(folder, "uv.lock"), Path(folder, "nodes.csv")
        lock.write_text(lock_of(500))
        machines = itertools.islice(itertools.cycle(itertools.product(GPUS, DRIVERS)), 10_000)
        rows = (f"node{number},{gpu},{driver}\n" for number, (gpu, driver) in enumerate(machines))
        fleet.write_text("host,gpu,driver\n" + "".join(rows))
        size = f"{lock.stat().st_size / 2**20:.1f} MiB"
        one = seconds_of([KERNFIT, "doctor", lock, "--gpu", "V100", "--driver", "535"], 21, (1,))
        report(
            "doctor, lock of 500 packages",
            f"{one * 1000:.1f} ms for {size}, with a cure",
            "20 ms",
            one <= 0.02,
        )
        many = seconds_of([KERNFIT, "doctor", lock, "--fleet", fleet], 5, (1,))
        report(
            "doctor, that on 10,000 machines", f"{many:.2f} s for 40 kinds of machine", "0.3 s", many <= 0.3
        )


if __name__ == "__main__":
    main()
