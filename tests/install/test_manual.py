"""The man page and the completions say what --help says, and --help what the command takes."""

import re
import shlex

import pytest
from command import ROOT, run
from installing import output_of

COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)


def options_of(command):
    return set(re.findall(r"^  (--[a-z-]+)", run(command, "--help").stdout, re.M))


def bash_offers(prefix, *words):
    script = f"""
        . {prefix}/share/bash-completion/completions/kernfit
        COMP_WORDS=({prefix}/bin/kernfit {shlex.join(words)}) COMP_CWORD={len(words)}
        _kernfit "${{COMP_WORDS[0]}}" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}"
    """
    return set(output_of("bash", "-c", script).split())


def zsh_offers(prefix, *words):
    """With zsh's own functions replaced by ones that print what they are given."""
    script = f"""
        _describe() {{ print -l -- ${{${{(P)2}}%%:*}} }}
        compadd() {{ shift; print -l -- $@ }}
        _files() {{ }}
        fpath=({prefix}/share/zsh/site-functions); autoload _kernfit
        words=({prefix}/bin/kernfit {shlex.join(words)}) CURRENT={len(words) + 1}; PREFIX=$words[-1]
        _kernfit
    """
    return set(output_of("zsh", "-fc", script).split())


def test_help_lists_every_option_in_the_source():
    source = "".join(path.read_text() for path in ROOT.glob("cli/*.[ch]"))
    taken = {f"--{name}" for name in re.findall(r'\{"([a-z-]+)",\s+\.(?:flag|once|each|gpus|parse) ', source)}
    assert taken | {"--help"} == {"--help"}.union(*map(options_of, COMMANDS))


def test_the_man_page_holds_all_the_help(prefix):
    command = [
        "groff",
        "-man",
        "-ww",
        "-Tascii",
        "-P-cbou",
        "-rLL=1000n",
        prefix / "share/man/man1/kernfit.1",
    ]
    page = " ".join(output_of("sh", "-c", '"$@" 2>&1', "sh", *command).split())
    assert "warning:" not in page
    for name in COMMANDS:
        assert " ".join(run(name, "--help").stdout.removeprefix("Usage:").split()) in page


@pytest.mark.parametrize("offers", [bash_offers, zsh_offers])
def test_completion(prefix, offers):
    assert offers(prefix, "") - {"--help", "--version"} == set(COMMANDS) >= {"check", "inspect"}
    for command in COMMANDS:
        assert offers(prefix, command, "--") == options_of(command) | {"--help"}
    assert offers(prefix, "check", "--jit", "") == {"force", "off"}
    assert offers(prefix, "check", "--expect", "") == set()
