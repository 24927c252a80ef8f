"""The examples of docs/embed.md, on a machine with a fake H200."""

import pytest
from c_examples import build_example, program_of
from fake_driver import FakeMachine, h200
from forge import host_object, module, ptx
from manual import blocks, shell_in
from tune import INCLUDES, NVCC, output_of
from verdicts import write_all

LOAD, CHECK_FILE = blocks("c", "embed.md")
_, TUNED_KERNEL = blocks("cuda", "embed.md")


def c_array(name, data):
    return f"static const unsigned char {name}[] = {{{','.join(map(str, data))}}};\n"


FATBIN = module("sm_80 sm_90")


@pytest.fixture
def shell(tmp_path):
    files = {"libsolver.so": host_object(module("sm_90 compute_90"))}
    write_all(tmp_path, files)
    return shell_in(tmp_path, FakeMachine(tmp_path, [h200()]).env)


@pytest.fixture
def printed_by(shell, tmp_path):
    def printed(source, line="./example"):
        build_example(source, tmp_path / "example")
        done = shell(line)
        return done.stdout + done.stderr, done.returncode

    return printed


def test_the_loader(printed_by):
    offers = {"cubin": module("sm_80"), "fatbin": FATBIN, "ptx": ptx("compute_80")}
    before = "".join(f"{c_array(n, data)}enum {{ {n}_size = sizeof {n} }};\n" for n, data in offers.items())
    before += "typedef struct CUmod_st *CUmodule;\nenum { ordinal };\n"
    before += "#define cuModuleGetFunction(kernel, module, name) puts(name)"
    assert printed_by(program_of(LOAD, before)) == ("saxpy\n", 0)


def test_checking_a_file(printed_by):
    text, status = printed_by(CHECK_FILE, "./example libsolver.so")
    assert text.startswith("jit\nThere is no machine code for this GPU") and status == 0
    text, status = printed_by(CHECK_FILE, "./example absent")
    assert "No such file" in text and status == 2


@pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
def test_the_tuned_kernel(tmp_path):
    table, kernel, launch = TUNED_KERNEL.rsplit("\n\n", 2)
    kernel = kernel.replace("...", "partial[threadIdx.x] = *in;")
    (tmp_path / "sum.cu").write_text(f"{table}\n{kernel}\nvoid f(int blocks, float *in) {{\n{launch}}}\n")
    output_of(NVCC, *INCLUDES, "-arch=compute_90", "-ptx", tmp_path / "sum.cu", "-o", tmp_path / "sum.ptx")
    assert ".maxntid 256" in (tmp_path / "sum.ptx").read_text()
