"""Checks Forge on generated kernels, against a host model of CUDA's threads.

Each kernel runs on gfx942 (or if built for sm_120a on gfx950), on one other family,
and once more with some optimisations skipped.
Its seed chooses the last two. Half of the kernels also run
in wave64 on RDNA, with f16 accumulators unrounded. Every run must compile and be
right. forge-cc and forge-opt must be on PATH.
"""

import argparse
import collections
import concurrent.futures
import dataclasses
import itertools
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from generator import Kernel, write_sources
from writer import SEEDS_OF_ARCH, arch_of

HERE = Path(__file__).resolve().parent
TARGETS = ["gfx942", "gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201"]
MAX_WIDE_THREADS = 512
IN_WAVE64 = "--mapping=wide --unrounded-accumulators"
# Beyond this for one program, a kernel is taken to hang.
SECONDS = 600


@dataclasses.dataclass(frozen=True)
class Run:
    seed: int
    target: str
    options: str = ""

    @property
    def name(self) -> str:
        return f"{self.seed}:{TARGETS.index(self.target)}"


def optimisations() -> list[str]:
    usage = subprocess.check_output(["forge-opt", "--help"], text=True)
    return re.findall(r"^ +\* ([\w-]+)", usage, re.MULTILINE)


def skipped_by(seed: int, skippable: list[str]) -> str:
    """Each name has its own draw, so a change to the list leaves the others."""
    share = random.Random(f"share of {seed}").choice([0, 0, 0.1, 0.5])
    draws = {name: random.Random(f"{name} of {seed}").random() for name in skippable}
    limit = max(share, min(draws.values()))
    return ",".join(name for name, draw in draws.items() if draw <= limit)


def runs_of(seed: int, skippable: list[str]) -> list[Run]:
    choose = random.Random(f"runs of {seed}").choice
    first = "gfx950" if arch_of(seed) == "sm_120a" else TARGETS[0]
    targets = [first, choose([target for target in TARGETS if target != first])]
    runs = [Run(seed, target) for target in targets]
    runs.append(Run(seed, choose(targets), f"--skip={skipped_by(seed, skippable)}"))
    if seed % 2 == 0 and Kernel(seed).threads <= MAX_WIDE_THREADS:
        runs.append(Run(seed, choose(["gfx1100", "gfx1201"]), IN_WAVE64))
    return runs


def compile_with_forge(*arguments: str | Path) -> None:
    flags = ["-w", "-std=c++17", "-Xcompiler", "-fno-strict-aliasing", "-I", HERE]
    subprocess.run(["forge-cc", *flags, *arguments], check=True)


def build_harness(folder: Path) -> list[Path]:
    names = ("Harness.cu", "Threads.cpp", "LaterModel.cpp")
    objects = {name: folder / f"{name}.o" for name in names}
    for name, path in objects.items():
        compile_with_forge("-O1", "-c", HERE / name, "-o", path)
    return list(objects.values())


def build(seeds: range, folder: Path, harness: list[Path]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    flags = [f"-arch={arch}"] if (arch := arch_of(seeds[0])) else []
    compile_with_forge(
        *flags,
        *write_sources(seeds, folder),
        *harness,
        "-lcuda",
        "-o",
        folder / "program",
    )
    return folder / "program"


def execute(program: Path, runs: list[Run]) -> dict[Run, str]:
    """The verdicts on runs with the same options."""
    options = [os.environ.get("FORGE_OPTIONS", ""), "--no-cache"]
    env = os.environ | {"FORGE_DEVICE": ",".join(f"sim:{name}" for name in TARGETS)}
    if runs[0].options:
        options.append(runs[0].options)
        env["FORGE_SIM_SEED"] = "1"
    env["FORGE_OPTIONS"] = " ".join(options)
    verdicts = {}
    while left := [run for run in runs if run not in verdicts]:
        command = ["timeout", str(SECONDS), program, *(run.name for run in left)]
        done = subprocess.run(
            command, env=env, capture_output=True, text=True, check=False
        )
        said = dict(line.split(" ", 1) for line in done.stdout.splitlines())
        for run in left[: len(said)]:
            verdicts[run] = said[run.name]
            if verdicts[run].startswith(("failed", "refused")):
                verdicts[run] += "\n" + done.stderr[-1000:]
        if done.returncode not in (0, 1) or not said:
            stopped = left[min(len(said), len(left) - 1)]
            verdicts[stopped] = (
                f"crashed or hung ({done.returncode})\n{done.stderr[-1000:]}"
            )
    return verdicts


def check(program: Path, seeds: range, skippable: list[str]) -> dict[Run, str]:
    by_option = collections.defaultdict(list)
    for seed in seeds:
        for run in runs_of(seed, skippable):
            by_option[run.options].append(run)
    verdicts = {}
    for runs in by_option.values():
        verdicts |= execute(program, runs)
    return verdicts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("--count", type=int, default=1, help="of kernels")
    parser.add_argument("--seconds", type=float, help="go on for this long instead")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--skip", help="A,B: what the last run skips, for any seed")
    parser.add_argument("--keep", type=Path, help="a folder for sources and programs")
    return parser.parse_args()


def report(run: Run, verdict: str) -> str:
    """Prints a fault. Returns "right" or "faulty"."""
    if verdict.startswith("right"):
        return "right"
    options = f" with {run.options}" if run.options else ""
    print(f"seed {run.seed} on {run.target}{options}: {verdict}", flush=True)
    return "faulty"


def main(arguments: argparse.Namespace, scratch: Path) -> int:
    skippable = [arguments.skip] if arguments.skip else optimisations()
    harness = build_harness(scratch)
    deadline = time.monotonic() + (arguments.seconds or float("inf"))
    end = sys.maxsize if arguments.seconds else arguments.first + arguments.count
    aligned = arguments.first - arguments.first % SEEDS_OF_ARCH
    starts = iter(range(aligned, end, SEEDS_OF_ARCH))

    def work(job: int) -> list[str]:
        outcomes = []
        for start in itertools.takewhile(lambda _: time.monotonic() < deadline, starts):
            seeds = range(max(start, arguments.first), min(start + SEEDS_OF_ARCH, end))
            folder = (
                arguments.keep / str(seeds[0]) if arguments.keep else scratch / str(job)
            )
            verdicts = check(build(seeds, folder, harness), seeds, skippable)
            outcomes += itertools.starmap(report, verdicts.items())
            outcomes += ["kernels"] * len(seeds)
        return outcomes

    with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
        total = collections.Counter(
            itertools.chain(*pool.map(work, range(arguments.jobs)))
        )
    print(
        f"{total['kernels']} kernels from seed {arguments.first}: {total['right']} runs"
        f" right, {total['faulty']} faulty"
    )
    return bool(total["faulty"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(parse_arguments(), Path(temporary)))
