"""What the projects of tests/corpus say that their packages support."""

import tomllib
from command import ROOT

CLAIMS = {
    file: claim
    for table in sorted((ROOT / "tests/corpus/packages").glob("*.toml"))
    for claim in tomllib.loads(table.read_text())["claim"]
    for file in claim["files"]
}


def by_gpu(gpus_by_outcome):
    pairs = [(gpu, outcome) for outcome, gpus in gpus_by_outcome.items() for gpu in gpus.split()]
    assert len(dict(pairs)) == len(pairs), "a GPU is listed twice"
    return dict(pairs)


def claimed(claim):
    return by_gpu({key: claim[key] for key in claim if key not in ("files", "source", "remains")})


def remaining(claim):
    return by_gpu(claim.get("remains", {}))
