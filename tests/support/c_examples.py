"""Builds the C examples of the manual against this build's library."""

import re
import subprocess

from command import BUILD, ROOT


def build_example(source, program):
    sanitizer = re.search(r"KERNFIT_SANITIZE:STRING=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    command = ["cc", "-Wall", "-Werror", f"-I{ROOT / 'include'}", "-xc", "-", "-o", program, f"-L{BUILD}"]
    command += ["-l:libkernfit.a", "-lzstd", "-llz4", *([f"-fsanitize={sanitizer}"] if sanitizer else [])]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.stderr == "", done.stderr


def program_of(fragment, before=""):
    """A program that runs the fragment's statements."""
    return f"#include <kernfit/kernfit.h>\n#include <stdio.h>\n{before}\nint main(void) {{\n{fragment}}}\n"
