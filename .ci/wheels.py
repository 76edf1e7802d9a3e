"""Check that every supported machine can install Orchive from wheels alone, with the pins and without them."""

import subprocess
import sys
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from uv import find_uv_bin


def manylinux(machine: str) -> list[str]:
    return [f"manylinux2014_{machine}", *(f"manylinux_2_{glibc}_{machine}" for glibc in range(5, 29))]


PYTHONS = (11, 12, 13, 14)
# The wheels that the oldest supported system takes, by sys_platform, platform_system and platform_machine.
MACHINES = {
    ("win32", "Windows", "AMD64"): ["win_amd64"],
    ("darwin", "Darwin", "x86_64"): list(tags.mac_platforms((13, 0), "x86_64")),
    ("darwin", "Darwin", "arm64"): list(tags.mac_platforms((13, 0), "arm64")),
    ("linux", "Linux", "x86_64"): manylinux("x86_64"),
    ("linux", "Linux", "aarch64"): manylinux("aarch64"),
}


@cache
def resolve(requirements: str) -> Any:
    """The releases for all Pythons at once, with their wheels. Like pip, it takes the newest even if that has none."""
    command = [find_uv_bin(), "pip", "compile", "-q", "--universal", "--python-version", f"3.{PYTHONS[0]}"]
    lock = subprocess.check_output([*command, "--format", "pylock.toml", "-"], input=requirements, text=True)
    return tomllib.loads(lock)["packages"]


def problems(machine: tuple[str, str, str], minor: int) -> Iterator[str]:
    environment = dict(zip(("sys_platform", "platform_system", "platform_machine"), machine, strict=True))
    environment |= {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0"}
    usable = {
        *tags.cpython_tags((3, minor), [f"cp3{minor}"], MACHINES[machine]),
        *tags.compatible_tags((3, minor), f"cp3{minor}", MACHINES[machine]),
    }
    wanted = map(Requirement, tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"])
    here = [f"{each.name}{each.specifier}" for each in wanted if not each.marker or each.marker.evaluate(environment)]
    pins = Path("requirements.txt").read_text()
    for package in [*resolve("\n".join(here)), *resolve(pins)]:
        if "marker" in package and not Marker(package["marker"]).evaluate(environment):
            continue
        names = (wheel.get("name") or wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", ()))
        if not any(usable & parse_wheel_filename(name)[3] for name in names):
            yield f"{package['name']} {package['version']} has no wheel for {' '.join(machine[1:])}, Python 3.{minor}"
    yield from (f"{each} is not pinned: run make pins" for each in here if f"\n{Requirement(each).name}==" not in pins)


if __name__ == "__main__":
    sys.exit("\n".join(sorted({each for target in product(MACHINES, PYTHONS) for each in problems(*target)})) or 0)
