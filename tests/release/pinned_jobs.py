"""Short jobs that cover every learner, and the SHA-256 of each model and text that they make.

A change that is meant to keep behaviour must keep these digests. After one that is meant to learn
other models, record them again:

    python tests/release/pinned_jobs.py build/check/glasstree FOLDER > tests/release/digests.json

FOLDER keeps the files, so `diff -r` shows what differs between two builds.
"""

import hashlib
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"

# The bytes depend on the instruction set, so the kernel is the oldest.
KERNELS = {"GLASSTREE_KERNEL": "baseline"}

HARDEN = "--refit-starts 3 --refit-updates 150 --generations 2 --search-steps 60000 --episodes 5"
TRAIN = f"--steps 8192 --validation-episodes 4 {HARDEN}"
DISTILL = f"--steps 4000 --restarts 2 --min-updates 100 {HARDEN}"
FIT = "cohort.csv --updates 25 --restarts 2 --splits 2 --refit-starts 2 --baselines off"

# Each job may use the output of an earlier one, whose name is that of its run folder.
LEARNERS = {
    "ppo-cdt": f"train CartPole-v1 {TRAIN}",
    "ppo-sdt": f"train Acrobot-v1 --policy sdt:2 --harden oblique --split-penalty 0.1 {TRAIN} "
    "--steps 60000 --tolerance 0",
    "ppo-mlp": f"train CartPole-v1 --policy mlp:16x16 {TRAIN}",
    "ppo-continuous": f"train Pendulum-v1 {TRAIN}",
    "ppo-paper": "train CartPole-v1 --preset paper --steps 3000 --episodes 5",
    "ppo-from-rules": f"train CartPole-v1 --init models/pole.py --method naive {TRAIN}",
    "ppo-discrete": f"train FrozenLake-v1 --workers 1 {TRAIN} --search-steps 3000",
    "imitation": "distill CartPole-v1 --teacher models/pole.py --policy cdt:1/1+2 --dagger 1 "
    f"{DISTILL} --tolerance 0",
    "imitation-viper": f"distill CartPole-v1 --teacher ppo-mlp --weighting viper {DISTILL}",
    "imitation-continuous": f"distill Pendulum-v1 --teacher models/swing.py {DISTILL}",
    "imitation-table": "distill --demos demos.csv --restarts 1 --min-updates 100 "
    "--refit-starts 3 --refit-updates 150 --generations 2",
    "stable": "distill CartPole-v1 --teacher models/pole.py --stable --steps 4000 --episodes 5",
    "harden-network": f"harden ppo-mlp --steps 3000 --goal fidelity {HARDEN}",
    "harden-rules": f"harden models/swing.py --steps 3000 {HARDEN}",
    "fit": f"fit {FIT} --folds 2",
    "fit-paper": f"fit {FIT} --preset paper --recurrence matrix --gates and",
    "fit-two-trees": f"fit {FIT} --history rdt+dt --sums",
    "fit-lstm": f"fit {FIT} --policy lstm:8",
    "fit-guideline": "fit visits.csv --init models/machine.py --updates 25 --baselines off",
    "fit-dose": "fit visits.csv --action dose --updates 25",
    "harden-visits": "harden fit-paper --data cohort.csv",
}

TABLES = [
    "synth --patients 120 -o cohort.csv",
    "record MountainCar-v0 --teacher heuristic --episodes 20 -o demos.csv",
]

# What the commands that read a model print.
READERS = [
    *(
        f"export {model} --to {language}"
        for model in ("ppo-cdt", "imitation/soft.json", "ppo-continuous", "models/laws.json")
        for language in ("python", "c", "svg", "dot")
    ),
    "export ppo-sdt/soft.json --to c --mode likeliest",
    "export ppo-mlp --to python",
    "export ppo-mlp --to c",
    "export fit --to c",
    "export fit --to svg --data cohort.csv",
    "export fit/soft.json --to python",
    "export fit/soft.json --to dot --data cohort.csv",
    "show imitation/soft.json",
    "show models/recurrent.json --data visits.csv --patient P1 --visit 2",
    "eval fit-two-trees --data cohort.csv --json",
    "eval fit/soft.json --data cohort.csv --thresholds expected --json",
    "predict models/cdt.json steps.csv",
    "audit fit/soft.json cohort.csv --json",
    "explain imitation/soft.json --episodes 2 --json",
    "explain models/pole.py --episodes 2 --at 0.1,0,0.02,-0.3 --json",
    "explain fit --data cohort.csv --json",
    "explain fit-paper --data cohort.csv --json",
    f"study train CartPole-v1 --seeds 0-2 {TRAIN} -o study --json",
]

MODEL_FILES = ("soft.json", "model.json", "rules.py", "tradeoff.csv")


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if "second" not in key}
    if isinstance(value, list):
        return [without_times(item) for item in value]
    return value


def run(program, line, folder):
    done = subprocess.run(
        [program, *shlex.split(line), "--quiet"],
        cwd=folder,
        env={**os.environ, **KERNELS},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    if "--json" in line:
        return json.dumps(without_times(json.loads(done.stdout)), indent=1)
    return done.stdout


def digest_jobs(program, folder):
    """Runs every job in a new folder. Returns a digest for each model file and each output."""
    shutil.copytree(FIXTURES / "v1" / "models", folder / "models")
    for table in FIXTURES.glob("*.csv"):
        shutil.copy(table, folder)
    for line in TABLES:
        run(program, line, folder)

    texts = {}
    for name, line in LEARNERS.items():
        texts[f"{name} result"] = run(program, f"{line} -o {name} --json", folder)
        for path in (folder / name / file for file in MODEL_FILES):
            if path.exists():
                texts[f"{name} {path.name}"] = path.read_text()
    for line in READERS:
        texts[line] = run(program, line, folder)

    (folder / "texts").mkdir()
    for name, text in texts.items():
        (folder / "texts" / name.replace("/", " ")[:100]).write_text(text)
    return {name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in texts.items()}


def toolchain():
    """What the bytes depend on beside glasstree's own source."""
    compiler = subprocess.check_output(["cc", "--version"], text=True).splitlines()[0]
    return {
        "machine": platform.machine(),
        "compiler": compiler.split()[-1],
        "libc": " ".join(platform.libc_ver()),
    }


if __name__ == "__main__":
    digests = digest_jobs(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
    print(json.dumps({"toolchain": toolchain(), "digests": digests}, indent=2))
