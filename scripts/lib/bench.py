"""Compares glasstree's speed with baselines. They run alternately, and each pair gives a ratio."""

import argparse

import torch

from bench_compare import sweep
from bench_release import RELEASE_BENCHMARKS
from bench_resume import RESUME_HEADER, resume
from bench_scale import inputs, scale
from bench_speed import BENCHMARKS
from bench_verify import VERIFY_HEADER, verify
from harness import glasstree, print_table
from timing import on_cores


def main() -> None:
    known = [
        benchmark.__name__
        for benchmark in (*BENCHMARKS, *RELEASE_BENCHMARKS, sweep, scale, inputs, verify, resume)
    ]
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark is named {unknown.pop()}")
    torch.set_num_threads(1)
    print(f"Kernel {glasstree('doctor')['kernel']}, PyTorch {torch.__version__}")
    with on_cores(1):
        if chosen := [benchmark for benchmark in BENCHMARKS if benchmark.__name__ in names]:
            header = ["Per second", "glasstree", "Baseline", "Ratio"]
            print_table("Speed", header, (row for benchmark in chosen for row in benchmark()))
        if chosen := [benchmark for benchmark in RELEASE_BENCHMARKS if benchmark.__name__ in names]:
            header = ["Runs per minute", "glasstree", "Baseline", "Ratio"]
            rows = (row for benchmark in chosen for row in benchmark())
            print_table("Against the first release", header, rows)
        if "sweep" in names:
            print_table("A sweep", ["Seconds", "`compare`", "Baseline", "Ratio"], sweep())
        if "scale" in names:
            print_table("Scaling", ["Job", "Size", "Seconds", "MiB"], scale())
        if "inputs" in names:
            header = ["Teacher", "Level", "CPU seconds at 100", "At 400", "Ratio"]
            print_table("Many inputs", header, inputs())
        if "verify" in names:
            print_table("Proofs", VERIFY_HEADER, verify())
    if "resume" in names:
        with on_cores(2):
            print_table("Resuming", RESUME_HEADER, resume())


if __name__ == "__main__":
    main()
