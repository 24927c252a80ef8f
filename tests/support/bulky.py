"""Modules whose images are large enough for a file to shrink without them."""

import random

import forge


def bulky(targets, name="kernel", size=20_000, toolkit="12.4", **options):
    """Each cubin has code of its own, which does not compress."""
    kernels = [name] if name else []
    entries = []
    for target in targets.split():
        noise = random.Random(f"{target} {name}").randbytes(size)
        if target.startswith("sm"):
            payload = forge.cubin(target, kernels, toolkit) + noise
        else:
            payload = forge.ptx(target, kernels, toolkit) + b"// " + noise.hex().encode()[:size] + b"\n\0"
        entries.append(forge.entry(target, kernels, toolkit, payload=payload, **options))
    return forge.container(*entries)
