"""Writes archives. Each takes {name: bytes}, and gives bytes."""

import base64
import bz2
import gzip
import hashlib
import io
import json
import lzma
import tarfile
import zipfile
from collections import namedtuple
from unittest import mock

from forge import compress

Link = namedtuple("Link", "target hard", defaults=[False])

COMPRESSORS = {"": bytes, "gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
COMPRESSORS["zst"] = lambda data: compress(data, "zstd")


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def zip64_of(members):
    with mock.patch("zipfile.ZIP64_LIMIT", 1):
        return zip_of(members)


def tar_of(members, compression="", form=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, Link):
                info.type, info.linkname = tarfile.LNKTYPE if data.hard else tarfile.SYMTYPE, data.target
                archive.addfile(info)
            else:
                info.size = len(data)
                archive.addfile(info, io.BytesIO(data))
    return COMPRESSORS[compression](out.getvalue())


def ar_of(members, dialect="gnu"):
    def member(name, data):
        return (
            f"{name:<16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode()
            + data
            + b"\n" * (len(data) % 2)
        )

    names, body = bytearray(), bytearray()
    for name, data in members.items():
        if dialect == "bsd":
            body += member(f"#1/{len(name)}", name.encode() + data)
        elif len(name) < 16:
            body += member(f"{name}/", data)
        else:
            body += member(f"/{len(names)}", data)
            names += name.encode() + (b"\0" if dialect == "microsoft" else b"/\n")
    return b"!<arch>\n" + member("/", bytes(4)) + (member("//", names) if names else b"") + body


def fields(data):
    """What follows a file's path in a RECORD."""
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return [f"sha256={digest}", str(len(data))]


def with_record(members, package="demo-1.0"):
    listed = "".join(f'"{name}",,\n' if "," in name else f"{name},sha256=x,1\n" for name in members)
    return {**members, f"{package}.dist-info/RECORD": listed.encode()}


def conda_of(members, tests=None):
    parts = {
        "info-demo-1-0.tar.zst": tar_of(tests or {}, "zst"),
        "pkg-demo-1-0.tar.zst": tar_of(members, "zst"),
    }
    return zip_of({"metadata.json": b"{}", **parts}, zipfile.ZIP_STORED)


def deb_of(members):
    data = tar_of({f"./{name}": data for name, data in members.items()}, "xz", tarfile.GNU_FORMAT)
    return ar_of(
        {"debian-binary": b"2.0\n", "control.tar.gz": tar_of({"control": b"x"}, "gz"), "data.tar.xz": data}
    )


def docker_of(*layers):
    """The layers lie in the reverse of their order, and the manifest comes last."""
    names = [f"{number:064x}/layer.tar" for number in range(len(layers))]
    members = {name: tar_of(layer) for name, layer in reversed(list(zip(names, layers)))}
    return tar_of({**members, "manifest.json": json.dumps([{"Layers": names}]).encode()})


def oci_of(*layers, compression="gz"):
    blobs = {}

    def stored(data, kind):
        digest = hashlib.sha256(data).hexdigest()
        blobs[f"blobs/sha256/{digest}"] = data
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{digest}"}

    def document(kind, **fields):
        return stored(json.dumps(fields).encode(), kind)

    image = document(
        "manifest.v1+json", layers=[stored(tar_of(each, compression), "layer.v1.tar") for each in layers]
    )
    signature = document("manifest.v1+json", layers=[document("in-toto+json", subject=[])])
    index = {
        "manifests": [document("index.v1+json", manifests=[image, signature, {"digest": "sha256:absent"}])]
    }
    return tar_of({**dict(sorted(blobs.items())), "index.json": json.dumps(index).encode()})
