"""Our walk of the loader, held against the real ld.so on generated programs."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import forge
import pytest
from command import run_json

NAMES = ["libkfa.so", "libkfb.so", "libkfc.so", "libkfd.so"]
FOLDERS = ["one", "two", "three"]
SEEDS = int(os.environ.get("KERNFIT_SEEDS", "40"))
DAMAGE = {
    "empty": lambda data: b"",
    "text": lambda data: b"version https://git-lfs.github.com/spec/v1\n" * 3,
    "cut short": lambda data: data[:1024],
    "for another processor": lambda data: data[:18] + b"\x15\x00" + data[20:],
    "of another class": lambda data: data[:4] + b"\x01" + data[5:],
}


def assemble(folder, name, source):
    subprocess.run(["cc", "-c", "-fPIC", "-xc", "-", "-o", folder / name], input=source.encode(), check=True)
    return folder / name


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Objects to link from. Each library may define, call or point to a function that is named after it."""
    folder = tmp_path_factory.mktemp("parts")
    (folder / "fatbin").write_bytes(forge.module("sm_90"))
    code = f'__asm__(".section .nv_fatbin,\\"a\\"\\n.balign 8\\n.incbin \\"{folder}/fatbin\\"\\n.text");'
    made = {"code": assemble(folder, "code.o", code), "main": assemble(folder, "main.o", "int main() {}")}
    for name in NAMES:
        function = name.removesuffix(".so")
        uses = f"void {function}(void); __attribute__((used)) static"
        made["defines", name] = assemble(folder, f"d{name}.o", f"void {function}(void) {{}}")
        made["calls", name] = assemble(folder, f"c{name}.o", f"{uses} void f(void) {{ {function}(); }}")
        made["points to", name] = assemble(folder, f"p{name}.o", f"{uses} void *p = {function};")
        stub = ["ld", "-shared", "-soname", name, made["defines", name], "-o", folder / name]
        subprocess.run(stub, check=True)
        made[name] = folder / name
    return made


def random_links(dice, parts, root, later):
    """The arguments that make a file need some of the later libraries, and search for them in some way."""
    needed = dice.sample(later, dice.randint(len(later) == len(NAMES), min(2, len(later))))
    arguments = [
        parts["code"],
        *(parts[dice.choice(["calls", "calls", "points to"]), name] for name in needed),
    ]
    spellings = ["$ORIGIN/../{1}", "${{ORIGIN}}/../{1}", "{0}/{1}"]
    folders = [dice.choice(spellings).format(root, each) for each in dice.sample(FOLDERS, dice.randint(0, 3))]
    options = ["--no-as-needed", dice.choice(["-zlazy", "-zlazy", "-znow"]), "-znoexecstack"]
    if folders:
        options += [dice.choice(["--enable-new-dtags", "--disable-new-dtags"]), f"-rpath={':'.join(folders)}"]
    return options, [*arguments, *(parts[name] for name in needed)]


def random_program(dice, parts, root):
    for folder in [*FOLDERS, "bin", "elsewhere/deep"]:
        (root / folder).mkdir(parents=True)
    for index, name in enumerate(NAMES):
        for folder in dice.sample(FOLDERS, dice.randint(1, 3)):
            path = root / folder / name
            # A link's folder is the library's $ORIGIN, and its target's is not.
            real = root / "elsewhere/deep" / f"{folder}-{name}" if dice.random() < 0.2 else path
            options, inputs = random_links(dice, parts, root, NAMES[index + 1 :])
            inputs += [parts["defines", name]] if dice.random() < 0.8 else []
            subprocess.run(["ld", "-shared", "-soname", name, *options, *inputs, "-o", real], check=True)
            if dice.random() < 0.15:
                real.write_bytes(dice.choice(list(DAMAGE.values()))(real.read_bytes()))
            if real != path:
                path.symlink_to(real)
    options, inputs = random_links(dice, parts, root, NAMES)
    command = ["cc", f"-Wl,{','.join(options)}", parts["main"], *inputs, "-o", root / "bin/app"]
    subprocess.run(command, check=True)
    (root / "elsewhere/deep/app").symlink_to(root / "bin/app")
    searched = [str(root / each) for each in dice.sample(FOLDERS, dice.randint(0, 3))]
    env = {"LD_LIBRARY_PATH": dice.choice(":;").join(searched), "LD_BIND_NOW": dice.choice(["", "", "", "1"])}
    return root / dice.choice(["bin/app", "elsewhere/deep/app"]), env


def test_doctor_and_deps_agree_with_the_real_loader(tmp_path, parts):
    seen = set()
    for seed in range(SEEDS):
        root = tmp_path / str(seed)
        program, env = random_program(random.Random(seed), parts, root)
        real = subprocess.run([program], env=env, capture_output=True, text=True)
        report, status = run_json("doctor", program, "--gpu", "h100", env=env)
        assert status == (real.returncode != 0), (seed, real.stderr, report["text"])
        kinds = {finding["kind"] for finding in report["findings"]}
        seen |= {(status, kind) for kind in kinds} or {(status, None)}
        if "undefined symbol" in real.stderr:
            assert "missing-symbol" in kinds, (seed, report["text"])
            continue
        checked, status = run_json("check", program, "--deps", "--gpu", "h100", env=env)
        assert (status != 0) == (real.returncode != 0), (seed, real.stderr)
        if real.returncode == 0:
            trace = subprocess.run(
                [program], env={**env, "LD_TRACE_LOADED_OBJECTS": "1"}, capture_output=True, text=True
            )
            loaded = {Path(path).resolve() for path in re.findall(r"libkf\S+ => (\S+)", trace.stdout)}
            assert {Path(each["path"]).resolve() for each in checked["results"]} == {
                *loaded,
                program.resolve(),
            }, seed
        shutil.rmtree(root)
    assert seen >= {(0, None), (0, "missing-symbol"), (1, "missing-symbol"), (1, "missing-library")}
