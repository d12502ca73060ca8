"""Runs clang-tidy on each C file, unless the same input has passed before.

A file's key is a digest of all that can change its findings: the version, options and configuration
of clang-tidy, the compile commands, and the contents of the file and of every header that it
includes. A pass leaves an empty file of that name in the cache. A failure leaves nothing, so its
findings are printed on every run.
"""

import argparse
import functools
import hashlib
import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-14"
SCAN_DEPS = "clang-scan-deps-14"
KEEP_SECONDS = 30 * 24 * 3600  # An entry that no run has used for this long is deleted.


def read_commands(database: Path) -> dict[Path, list[str]]:
    """The compile commands of each source. The tree kernel has one for each instruction set."""
    commands = defaultdict(list)
    for entry in json.loads(database.read_text()):
        commands[Path(entry["file"]).resolve()].append(entry["command"])
    return commands


def scan_inputs(database: Path) -> dict[Path, set[Path]]:
    """The files that compiling each source reads. It is empty if any source has a bad include."""
    scan = subprocess.run(
        [SCAN_DEPS, f"--compilation-database={database}"], capture_output=True, text=True
    )
    if scan.returncode != 0:
        return {}
    inputs = defaultdict(set)
    # The output is make rules, `object: source header...`, with a backslash before a name's spaces.
    for rule in scan.stdout.replace("\\\n", " ").splitlines():
        names = re.findall(r"(?:\\ |\S)+", rule.partition(": ")[2])
        paths = [resolve(name.replace("\\ ", " ")) for name in names]
        inputs[paths[0]].update(paths)
    return inputs


@functools.cache
def resolve(name: str) -> Path:
    return Path(name).resolve()


@functools.cache
def digest_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def without_root(text: str) -> str:
    """Takes out the checkout's own path, so that every clone has the same keys."""
    return text.replace(str(Path.cwd()), "")


def compute_keys(sources: list[Path], database: Path, tidy: list[str]) -> dict[Path, str]:
    """The key of each source whose inputs are known. The others are checked on every run."""
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
    commands, inputs = read_commands(database), scan_inputs(database)
    keys = {}
    for source in sources:
        if source not in inputs:
            continue
        configurations = {folder / ".clang-tidy" for folder in source.parents}
        files = inputs[source] | {path for path in configurations if path.exists()}
        parts = [version, *tidy, *commands[source]]
        parts += [f"{path} {digest_file(path)}" for path in files]
        text = "\n".join(sorted(map(without_root, parts)))
        keys[source] = hashlib.sha256(text.encode()).hexdigest()
    return keys


def prune(cache: Path) -> None:
    for entry in cache.iterdir():
        if entry.stat().st_mtime < time.time() - KEEP_SECONDS:
            entry.unlink(missing_ok=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="holds compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--max-nodes", type=int, default=225000, help="the analyser's limit")
    parser.add_argument("files", type=Path, nargs="+", help="headers are checked where included")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cache: Path = arguments.cache
    cache.mkdir(parents=True, exist_ok=True)
    flags = ["-fno-caret-diagnostics", "-Xclang", "-analyzer-config"]
    flags += ["-Xclang", f"max-nodes={arguments.max_nodes}"]
    tidy = [CLANG_TIDY, f"-p={arguments.build}", "--quiet"]
    tidy += [f"--extra-arg={flag}" for flag in flags]

    sources = [path.resolve() for path in arguments.files if path.suffix == ".c"]
    database = arguments.build / "compile_commands.json"
    keys = compute_keys(sources, database, tidy)
    cached = {source for source, key in keys.items() if (cache / key).exists()}

    def passes(source: Path) -> bool:
        if source in cached:
            return True
        done = subprocess.run([*tidy, source], capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout + done.stderr, end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = dict(zip(sources, pool.map(passes, sources), strict=True))
    failures = list(results.values()).count(False)

    # If a file was edited during the run, it is unknown which of its versions passed.
    digest_file.cache_clear()
    for source, key in compute_keys(sources, database, tidy).items():
        if results[source] and key == keys.get(source):
            (cache / key).touch()
    prune(cache)
    print(f"clang-tidy: {len(sources)} files, {len(cached)} cached, {failures} with findings")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
