"""Builds the release, and compares with it what its docs and fixtures do not spell out."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from helpers import BUILD, PATIENCE, read_json, release_only
from release import released
from release.json_jobs import DISTILL, FIT, HARDEN, JOBS, TRAIN, lost_keys, run_jobs

pytestmark = [pytest.mark.long, release_only]

ALL_JOBS = {
    **JOBS,
    "continuous": f"distill Pendulum-v1 --teacher swing.py --steps 2000 --restarts 1 {HARDEN} "
    "--min-updates 50 -o continuous",
    "stable": f"distill {DISTILL} --stable -o stable",
    "demos": "distill --demos demos.csv --restarts 1 --min-updates 50 --harden none -o demos",
    "dose": f"fit visits.csv --action dose {FIT} -o dose",
    "harden --data": "harden fit --data cohort.csv -o rehardened",
    "explain --data": "explain fit --data cohort.csv",
    "explain --patient": "explain fit --data cohort.csv --patient 7 --visit 2",
    "study train": f"study train {TRAIN} --seeds 0-1 --vary policy=cdt,sdt -o study-train",
    "study fit": f"study fit cohort.csv {FIT} --baselines off --seeds 0-1 -o study-fit",
    "report": "report train",
}
# These keys are named after whichever columns the fitted model uses.
MODEL_DEPENDENT_KEYS = "/what_if/next_"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The command and its environment, for the "released" and the "current" build."""
    source = tmp_path_factory.mktemp("release")
    released.extract(source)
    build = source / "build"
    # The jobs are tiny, so a quick build matters more than quick code.
    flags = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-Og"]
    subprocess.run(["cmake", "-S", source, "-B", build, *flags], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "cli", "--parallel", "2"], check=True)

    # An editable install takes precedence over PYTHONPATH, unless -S keeps it from loading.
    python = source / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n')
    python.chmod(0o755)
    packages = os.pathsep.join([str(source / "bridge/python"), sysconfig.get_path("purelib")])
    released_env = {
        **os.environ,
        "GLASSTREE_PYTHON": str(python),
        "GLASSTREE_LIBRARY": str(build),
        "PYTHONPATH": packages,
    }
    where = [python, "-c", "import glasstree; print(glasstree.__file__)"]
    assert subprocess.check_output(where, env=released_env, text=True).startswith(str(source))

    return {
        "released": (build / "glasstree", released_env),
        "current": (BUILD / "glasstree", {**os.environ, "GLASSTREE_PYTHON": sys.executable}),
    }


def test_every_key_that_the_release_writes_is_written(builds, tmp_path):
    outputs = {}
    for name, (program, env) in builds.items():
        folder = tmp_path / name
        folder.mkdir()
        outputs[name] = run_jobs(program, ALL_JOBS, folder, env)
        for file in ("config.json", "result.json", "study.json"):
            for path in folder.rglob(file):
                outputs[name][str(path.relative_to(folder))] = read_json(path)

    lost = [
        f"{output}: {key}"
        for output, old in outputs["released"].items()
        for key in lost_keys(old, outputs["current"][output])
        if not key.startswith(MODEL_DEPENDENT_KEYS)
    ]
    assert lost == []


@pytest.mark.parametrize(("client", "server"), [("released", "current"), ("current", "released")])
def test_a_client_and_a_server_of_different_releases_agree(builds, client, server):
    program, env = builds[server]
    serve = [program, "serve", "--bind", "tcp://127.0.0.1:*"]
    with subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            program, env = builds[client]
            for model in ("pole.py", "swing.py"):  # Their actions are discrete and continuous.
                Path(model).write_text(released.read(f"tests/fixtures/v1/models/{model}"))
                evaluate = [program, "eval", model, "--episodes", "3", "--json", "--quiet"]
                with_own_server, with_other_server = (
                    subprocess.check_output([*evaluate, *flags], env=env, timeout=PATIENCE)
                    for flags in (["--backend", "gym", "--workers", "1"], ["--connect", address])
                )
                assert with_other_server == with_own_server
        finally:
            process.kill()
