"""glasstree beside its peers. The two take turns on one core, and each pair gives a ratio."""

import argparse

import torch

from bench_scale import scale
from bench_speed import BENCHMARKS
from harness import glasstree, print_table
from timing import on_cores


def main() -> None:
    known = [own.__name__ for own in (*BENCHMARKS, scale)]
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(known)}")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark is named {unknown.pop()}")
    torch.set_num_threads(1)
    print(f"Kernel {glasstree('doctor')['kernel']}, PyTorch {torch.__version__}")
    with on_cores(1):
        if chosen := [own for own in BENCHMARKS if own.__name__ in names]:
            header = ["In a second", "glasstree", "Peer", "Ratio"]
            print_table("Speed", header, (row for own in chosen for row in own()))
        if "scale" in names:
            print_table("Ten times the job", ["Work", "Size", "Seconds", "MiB"], scale())


if __name__ == "__main__":
    main()
