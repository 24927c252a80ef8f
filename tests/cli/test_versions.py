"""Versions, clauses and markers, held against Python's packaging on seeded random input."""

import random
import subprocess

import pytest
from command import BUILD
from packaging.markers import Marker, UndefinedComparison
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

FALSE, UNDECIDED, TRUE = range(3)
SIGNS = ["==", "!=", "<", "<=", ">", ">=", "~=", "==="]
VALUES = {
    "python_version": ["3.9", "3.10", "3.11"],
    "python_full_version": ["3.9.0", "3.11.0a6", "3.11.0", "3.11.7"],
    "platform_release": ["22.1.0", "6.1.0-13-amd64", "5.10.120-tegra"],
    "sys_platform": ["linux", "win32"],
    "platform_machine": ["x86_64", "aarch64"],
    "platform_python_implementation": ["CPython", "PyPy"],
    "extra": ["", "cuda", "and-cuda", "And_.Cuda"],
}
OTHER_TEXTS = ["3", "3.*", "3.11.*", "22", "tegra", "linux win32", "3.9 3.10"]


@pytest.fixture
def chance():
    return random.Random(440)


def check(cases):
    """Each case is the fields of a question, and the right answer."""
    text = "".join("\t".join(fields) + "\n" for fields, _ in cases)
    program = BUILD / "tests/versions/judge_versions"
    answers = subprocess.run([program], input=text, capture_output=True, text=True, check=True).stdout.split()
    assert [case for case, answer in zip(cases, answers, strict=True) if case[1] != int(answer)][:5] == []
    assert len(set(answers)) > 1


def version(chance):
    """Few values, so that two versions often differ only in their suffixes."""

    def number():
        return chance.choices(["0", "1", "2", "01", "10", "1" + "0" * 20], [20, 20, 3, 1, 1, 1])[0]

    def sometimes(share, text):
        return text if chance.random() < share else ""

    def suffix(labels):
        first, second = chance.choices(["", ".", "-", "_"], [4, 2, 1, 1], k=2)
        return first + chance.choice(labels.split()) + sometimes(0.9, second + number())

    return (
        sometimes(0.03, "v")
        + sometimes(0.05, number() + "!")
        + ".".join(number() for _ in range(chance.choice([1, 2, 2, 2, 3, 10])))
        + sometimes(0.3, suffix("a b rc alpha Beta c pre preview RC"))
        + sometimes(0.3, chance.choice([suffix("post rev r"), "-" + number()]))
        + sometimes(0.3, suffix("dev DEV"))
        + sometimes(0.2, "+" + chance.choice(["cu126", "CU126", "cu126.1", "cu126-01", "cpu", "1"]))
    )


def mangled(chance, text):
    at = chance.randrange(len(text) + 1)
    return text[:at] + chance.choice("..-_+!*a1 ") + text[at + chance.randrange(2) :]


def test_what_is_a_version(chance):
    def is_valid(text):
        try:
            return bool(Version(text))
        except InvalidVersion:
            return False

    texts = [mangled(chance, version(chance)) for _ in range(5000)]
    check([(("valid", text), is_valid(text)) for text in texts])


def test_the_order_of_versions(chance):
    def order(*texts):
        left, right = (Version(Version(text).public) for text in texts)
        return (left > right) - (left < right)

    pairs = [(version(chance), version(chance)) for _ in range(10000)]
    check([(("compare", *pair), order(*pair)) for pair in pairs])


def test_clauses(chance):
    def meets(text, clause):
        try:
            return SpecifierSet(clause).contains(text, prereleases=True)
        except InvalidSpecifier:
            return True

    cases = []
    for _ in range(15000):
        text = version(chance)
        wanted = [version(chance), version(chance), text, text.partition("+")[0], version(chance) + ".*"]
        clauses = [
            chance.choice(SIGNS) + chance.choice(["", " "]) + chance.choice(wanted)
            for _ in range(chance.choice([1, 1, 1, 2]))
        ]
        listed = chance.choice(["{}", " ( {} )"]).format(" , ".join(clauses))
        cases.append((("meets", text, listed), all(meets(text, clause) for clause in clauses)))
    check(cases)


def comparison(chance, values):
    """Its text and its truth."""
    name = chance.choice(list(VALUES))
    sides = [name, chance.choice(["'{}'", '"{}"']).format(chance.choice(VALUES[name] * 3 + OTHER_TEXTS))]
    left, right = sides[:: chance.choice([1, 1, 1, -1])]
    text = f"{left} {chance.choice([*SIGNS[:-1], 'in', 'not in'])} {right}"
    try:
        return text, UNDECIDED if name not in values else TRUE * Marker(text).evaluate(values)
    except UndefinedComparison:
        return text, UNDECIDED


def marker(chance, values, depth):
    def term():
        if not depth or chance.random() < 0.7:
            return comparison(chance, values)
        text, truth = marker(chance, values, depth - 1)
        return f"({text})", truth

    groups = [[term() for _ in range(chance.randint(1, 2))] for _ in range(chance.randint(1, 2))]
    text = " or ".join(" and ".join(text for text, _ in group) for group in groups)
    return text, max(min(truth for _, truth in group) for group in groups)


def test_markers_of_which_some_variables_are_unknown(chance):
    cases = []
    for _ in range(3000):
        whole = {name: chance.choice(choices) for name, choices in VALUES.items()}
        known = {name: value for name, value in whole.items() if name == "extra" or chance.random() < 0.8}
        text, truth = marker(chance, known, 2)
        if truth != UNDECIDED and "~=" not in text:
            assert Marker(text).evaluate(whole) == (truth == TRUE)
        cases.append((("marker", text, known["extra"], *map("=".join, known.items())), truth))
    check(cases)


def test_old_spellings_and_markers_that_cannot_be_read():
    variables = ["os_name=posix", "platform_python_implementation=CPython"]
    truths = {
        "os.name=='nt'": FALSE,
        "python_implementation == 'CPython'": TRUE,
        "os_name == 'nt' and": UNDECIDED,
        "(os_name == 'nt'": UNDECIDED,
        "os_name == 'nt": UNDECIDED,
        "os_name == 'nt' xor os_name == 'nt'": UNDECIDED,
        "(" * 500 + "os_name == 'nt'" + ")" * 500: UNDECIDED,
    }
    check([(("marker", text, "", *variables), truth) for text, truth in truths.items()])
