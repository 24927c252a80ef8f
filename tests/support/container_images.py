"""Container images, made and unpacked by the real tools."""

import io
import tarfile

from hosts import call


def entry(name, data=b"", kind=tarfile.REGTYPE, **more):
    info = tarfile.TarInfo(name)
    info.type, info.size, info.mode = kind, len(data), 0o755
    for key, value in more.items():
        setattr(info, key, value)
    return info, data


def link(name, target, hard=False):
    return entry(name, kind=tarfile.LNKTYPE if hard else tarfile.SYMTYPE, linkname=target)


def make_image(path, *layers, form=tarfile.PAX_FORMAT):
    call("umoci", "init", "--layout", path)
    call("umoci", "new", "--image", f"{path}:1")
    for layer in layers:
        with tarfile.open(path.with_suffix(".layer"), "w", format=form) as archive:
            for info, data in layer:
                archive.addfile(info, io.BytesIO(data))
        call("umoci", "raw", "add-layer", "--image", f"{path}:1", path.with_suffix(".layer"))
    return path


def unpacked(image):
    call("umoci", "raw", "unpack", "--rootless", "--image", f"{image}:1", image.with_suffix(".root"))
    return image.with_suffix(".root")
