#!/usr/bin/env python3
"""Writes packages/NAME/names/wheels.toml: the releases in which a package's module-level names came and went.

    scripts/refresh-names.py CACHE_FOLDER

It reads the Python source of the last release of each series from PyPI (some gigabytes, the first time), and runs none
of it. A name is kept if people are likely to miss it: it is public and near the top of its package, another of these
packages uses it, or many of the package's own modules do, since research code is often a copy of those.
"""

import argparse
import gzip
import io
import json
import re
import tarfile
import textwrap
import tomllib
import urllib.request
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PACKAGES = Path(__file__).resolve().parent.parent / "analyzer/knowledge/packages"
# Each package's distribution, and the first release to read.
FIRST = {
    "huggingface-hub": ("huggingface-hub", "0.2"),
    "accelerate": ("accelerate", "0.9"),
    "peft": ("peft", "0.1"),
    "trl": ("trl", "0.4"),
    "diffusers": ("diffusers", "0.3"),
    "datasets": ("datasets", "1.18"),
    "lightning": ("pytorch-lightning", "0.7"),
    "deepspeed": ("deepspeed", "0.5"),
    "torchvision": ("torchvision", "0.3"),
    "torchaudio": ("torchaudio", "0.7"),
    "numba": ("numba", "0.42"),
    "numpy": ("numpy", "1.17"),
    "transformers": ("transformers", "2.11"),
    "torch": ("torch", "1.2"),
    "vllm": ("vllm", "0.2"),
    "triton": ("triton", "2.0"),
}
LARGEST_WHEEL = 100 << 20
# A name that only its own package imports is kept if this many modules do.
MANY_MODULES = 4
UNREAD = {"tests", "test", "testing", "_vendor", "third_party", "examples", "benchmarks"}

DEFINITION = re.compile(r"\n(?:(?:async )?def (\w+)|(?:    )?class (\w+)|([A-Za-z_]\w*)(?:: [^=\n]+)? = )")
IMPORT = re.compile(r"from ([\w.]+) import (\([^)]*\)|(?:\\\n|[^\n#])*)")
DOTTED = re.compile(r"(?:torch(?:vision|audio)?|triton|np|jax)(?:\.[A-Za-z_]\w*)+")


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


def releases(distribution: str, first: str) -> dict[str, str]:
    """For each series, oldest first, the address of its last release's smallest file."""
    accept = {"Accept": "application/vnd.pypi.simple.v1+json"}
    with urllib.request.urlopen(
        urllib.request.Request(f"https://pypi.org/simple/{distribution}/", headers=accept)
    ) as page:
        files = json.load(page)["files"]
    by_version: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for file in files:
        found = re.match(r"[A-Za-z_-]+-(\d+(?:\.\d+)+)(?:-.*\.whl|\.tar\.gz)$", file["filename"])
        if found and not file["yanked"] and numbers(found[1]) >= numbers(first):
            by_version[found[1]].append(file)
    chosen = {}
    for version in sorted(by_version, key=numbers):
        series = ".".join(version.split(".")[:2])
        best = min(
            by_version[version], key=lambda it: (it["size"] > LARGEST_WHEEL, it["url"].endswith(".gz"), it["size"])
        )
        chosen[series] = best["url"]
    return chosen


def sources(address: str, root: str) -> Iterator[tuple[list[str], str]]:
    """The path from the package's folder on, and the text, of each Python file in a wheel or source archive."""
    with urllib.request.urlopen(address) as answer:
        data = io.BytesIO(answer.read())

    def inside(parts: list[str]) -> bool:
        return parts[:1] == [root] and parts[-1].endswith((".py", ".pyi")) and UNREAD.isdisjoint(parts[:-1])

    if address.endswith(".whl"):
        with zipfile.ZipFile(data) as wheel:
            for name in wheel.namelist():
                if inside(name.split("/")):
                    yield name.split("/"), wheel.read(name).decode(errors="replace")
        return
    with tarfile.open(fileobj=data, mode="r|gz") as archive:
        for member in archive:
            parts = member.name.split("/")[1:]
            if inside(parts) and member.isfile() and (file := archive.extractfile(member)):
                yield parts, file.read().decode(errors="replace")


def outline(parts: list[str], text: str) -> tuple[str, dict[str, list[str]]]:
    """A module's name; what it defines, imports and takes with a star; and what a package's own file mentions."""
    stem = parts[-1].split(".")[0]
    name = ".".join(parts[:-1] + [stem] * (stem != "__init__"))
    defines = {"".join(groups) for groups in DEFINITION.findall("\n" + text)}
    uses, stars, imports = set(), set(), set()
    for module, listed in IMPORT.findall(text):
        level = len(module) - len(module.lstrip("."))
        module = ".".join([*parts[: len(parts) - level], module[level:]]).rstrip(".") if level else module
        for member, alias in re.findall(r"([\w*]+)(?: as (\w+))?", re.sub(r"#.*", "", listed)):
            if member == "*":
                stars.add(module)
            else:
                imports.add(alias or member)
                uses.add(f"{module}.{member}")
    if parts[0] not in ("torch", "numpy", "jax", "triton"):
        uses.update(re.sub(r"^np\.", "numpy.", it) for it in set(DOTTED.findall(text)))
    mentions = set(re.findall(r"\w+", text)) if stem == "__init__" else set()
    fields = {"defines": defines, "imports": imports, "uses": uses, "stars": stars, "mentions": mentions}
    return name, {key: sorted(value) for key, value in fields.items()}


@dataclass
class Release:
    """One release, as dotted names."""

    modules: set[str]
    folders: set[str]
    # What can be imported, and what a package's own file mentions, perhaps only to say that it has gone.
    names: set[str]
    doubtful: set[str]
    # What a module has without a star, which also brings the helpers of the other.
    explicit: set[str]
    # Modules that take names with a star from compiled code or another package.
    opaque: set[str]
    uses: Counter[str]

    @staticmethod
    def read(cache: Path, address: str, root: str) -> "Release":
        file = cache / (address.rsplit("/", 1)[1] + ".json.gz")
        if not file.exists():
            outlines = [outline(parts, text) for parts, text in sources(address, root)]
            file.write_bytes(gzip.compress(json.dumps(outlines).encode(), 1))
        modules: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for name, fields in json.loads(gzip.decompress(file.read_bytes())):
            for key, value in fields.items():
                modules[name][key].update(value)
        release = Release(set(modules), set(), set(modules), set(), set(), set(), Counter())
        for name, own in list(modules.items()):
            reached, waiting = set(), [name]
            while waiting:
                reached.add(current := waiting.pop())
                waiting += modules[current]["stars"] - reached if current in release.modules else []
            if any("._" in it or it.split(".")[0] != root for it in reached - release.modules):
                release.opaque.add(name)
            starred = [modules[it] for it in reached & release.modules - {name}]
            release.explicit.update(f"{name}.{it}" for it in own["defines"] | own["imports"])
            release.names.update(
                f"{name}.{it}" for other in starred for it in other["defines"] | other["imports"] if it[0] != "_"
            )
            release.doubtful.update(f"{name}.{it}" for it in own["mentions"])
            release.folders.update(parents(name))
            release.uses.update(own["uses"])
        release.names |= release.folders | release.explicit
        release.modules |= release.folders
        return release


def parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


@dataclass
class History:
    added: dict[str, str]
    removed: dict[str, str]
    public: set[str]
    own_uses: Counter[str]
    # For each name of another package that it has used, the series from which it no longer does, if any.
    foreign_uses: dict[str, str | None]

    @staticmethod
    def read(cache: Path, root: str, addresses: dict[str, str]) -> "History":
        history = History({}, {}, set(), Counter(), {})
        seen: set[str] = set()
        modules: set[str] = set()
        before: Release | None = None
        for series, address in addresses.items():
            release = Release.read(cache, address, root)
            if not release.modules:
                continue
            now = release.names
            for name in now:
                history.removed.pop(name, None)
            if before:
                # Where a whole module comes or goes, Python names that, and not what is in it.
                both = (before.modules & release.modules) - before.opaque - release.opaque
                shared = before.modules & release.modules
                new = {it for it in now - seen if parents(it)[-1] in (shared if it in release.modules else both)}
                gone = {
                    it for it in before.names - now if parents(it)[-1] in (shared if it in before.modules else both)
                }
                history.added.update(dict.fromkeys(new, series))
                history.removed.update(dict.fromkeys(gone, series))
            fresh = now - seen
            modules |= release.modules
            seen |= now
            history.public.update(it for it in fresh if is_public(it, release))
            uses: Counter[str] = Counter()
            for name, count in release.uses.items():
                uses.update(dict.fromkeys([name, *parents(name)], count))
            history.own_uses |= uses
            history.foreign_uses.update({it: series for it, since in history.foreign_uses.items() if not since})
            history.foreign_uses.update({it: None for it in uses if it.split(".")[0] != root})
            before = release
        # Such a name may still be served by a `__getattr__`.
        served = before.doubtful - modules if before else set()
        history.removed = {name: it for name, it in history.removed.items() if name not in served}
        return history


def is_public(name: str, release: Release) -> bool:
    """A module near the top, or what the package itself or one of its first folders offers."""
    if "._" in name:
        return False
    return name.count(".") <= 2 and (
        name in release.modules or name in release.explicit and parents(name)[-1] in release.folders
    )


def table(heading: str, releases_of: dict[str, str]) -> str:
    text = f"\n[{heading}]\n"
    for series in sorted(set(releases_of.values()), key=numbers):
        names = " ".join(f'"{name}",' for name in sorted(releases_of) if releases_of[name] == series)
        lines = textwrap.fill(names, 200, initial_indent="  ", subsequent_indent="  ", break_long_words=False)
        text += f'"{series}" = [\n{lines}\n]\n'
    return text


def written(package: str, histories: dict[str, History]) -> str:
    own, others = histories[package], {name: it for name, it in histories.items() if name != package}

    def is_used(name: str) -> bool:
        return any(name in it.foreign_uses for it in others.values())

    def is_missed(name: str) -> bool:
        is_copied = own.own_uses[name] >= MANY_MODULES and "._" not in parents(name)[-1]
        return is_used(name) or is_copied or name in own.public

    removed = {name: series for name, series in own.removed.items() if is_missed(name)}
    added = {
        name: series
        for name, series in own.added.items()
        if is_used(name) or (name in own.public and name in own.removed)
    }
    text = f'# Written by scripts/refresh-names.py.\nsource = "the last release of each series of {FIRST[package][0]} on PyPI"\n'
    text += table("removed", removed) + table("added", added) + "\n[users]\n"
    for name in sorted(removed):
        users = [f'{user} = "{since}"' for user, it in others.items() if (since := it.foreign_uses.get(name))]
        text += f'"{name}" = {{ {", ".join(users)} }}\n' if users else ""
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path, help="where to keep the outlines of the releases")
    cache = parser.parse_args().cache
    cache.mkdir(parents=True, exist_ok=True)
    histories = {}
    for package, (distribution, first) in FIRST.items():
        print(package, flush=True)
        imports = tomllib.loads((PACKAGES / package / "package.toml").read_text(encoding="utf-8"))["imports"]
        root = next(it for it in imports if it == distribution.replace("-", "_"))
        histories[package] = History.read(cache, root, releases(distribution, first))
    for package in FIRST:
        (PACKAGES / package / "names").mkdir(exist_ok=True)
        (PACKAGES / package / "names/wheels.toml").write_text(written(package, histories), encoding="utf-8")


if __name__ == "__main__":
    main()
