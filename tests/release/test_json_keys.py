"""Every key that the release documents or stores is still written, with the same kind of value."""

import json
import os
import re
import sys

import pytest

from helpers import BUILD, read_json, release_only
from release import released
from release.json_jobs import JOBS, kind_of, kinds_by_path, lost_keys, run_jobs
from release.released_options import options_of

pytestmark = release_only

RUNS = ["train", "distill", "harden"]

# The jobs that each phrase in the column "Commands" of the released docs/files.md stands for.
JOBS_OF_PHRASE = {
    "Runs": RUNS,
    "Runs, `eval`": [*RUNS, "eval"],
    "Runs, `eval`, `record`": [*RUNS, "eval", "record"],
    "`distill`, and any run that hardens": RUNS,
    "Any run that hardens": RUNS,
    "`explain` of one state": ["explain --at"],
    "Whatever reads a table": ["fit", "eval --data", "audit"],
}

# That page names no kinds. Every documented key that is not listed here holds a number.
KEYS_OF_KIND = {
    "text": "action backend env goal harden kernel method mode policy public run secret teacher "
    "version",
    "list": "actions changes checks cohorts confusion failures folds groups inputs kernels notes "
    "path return_lost spreads",
    "object": "accuracy_by_mode baselines importance intervals soft what_if",
    "boolean": "ok",
    "null": "mae r2 rmse",  # The jobs' actions are discrete.
}
KINDS = {key: kind for kind, keys in KEYS_OF_KIND.items() for key in keys.split()}

# The keys that the page names in its prose, by their job and the object that holds them.
NESTED_KEYS = {
    ("fit", ""): "policy parameters conditions seed seconds kernel run",
    ("fit", "/soft"): "auroc auprc brier accuracy log_loss rmse mae r2",
    ("fit", "/folds[]"): "auroc auprc brier accuracy log_loss rmse mae r2 patients",
    ("audit", ""): "anomalous_patients late_patients low_value_patients",
    ("audit", "/cohorts[]"): "confidence path_entropy leaf_entropy anomalous late low_value",
    ("explain", "/importance"): "path_sum path_mean gradient permutation",
    ("explain", "/importance/gradient"): "magnitude signed magnitude_raw signed_raw",
    ("study", "/groups[]"): "mean mean_low mean_high iqm iqm_low iqm_high solved_share typical_run",
    ("study", "/groups[]/stability"): "imitator_distance random_distance teacher_distance "
    "action_agreement importance_agreement typical_seed conditions",
    ("doctor", "/checks[]"): "name ok required detail",
}

KIND_OF_SETTING = {
    "INT": "number",
    "INT64": "number",
    "REAL": "number",
    "SWITCH": "boolean",
    "ON_OFF": "boolean",
    "CHOICE": "text",
    "TEXT": "text",
}


def documented_keys():
    """Each job and key in the released table of the keys of --json."""
    section = released.read("docs/files.md").split("## Keys of `--json`")[1].split("\n## ")[0]
    jobs = []
    for keys, phrase, _ in released.table_rows(section):
        if phrase != "The same":
            jobs = JOBS_OF_PHRASE.get(phrase) or re.findall(r"`(.*?)`", phrase)
        assert jobs, phrase
        for job in jobs:
            for key in re.findall(r"`(.*?)`", keys):
                yield job, key


def released_fixture(path):
    return json.loads(released.read(f"tests/fixtures/v1/{path}"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("jobs")


@pytest.fixture(scope="module")
def printed(folder):
    env = {**os.environ, "GLASSTREE_PYTHON": sys.executable}
    return run_jobs(BUILD / "glasstree", JOBS, folder, env)


def test_every_documented_key_is_printed(printed):
    expected = {(job, key): KINDS.get(key, "number") for job, key in documented_keys()}
    assert {job for job, _ in expected} == JOBS.keys() - {"synth"}
    found = {(job, key): kind_of(printed[job][key]) for job, key in expected if key in printed[job]}
    assert found == expected

    for (job, parent), keys in NESTED_KEYS.items():
        paths = {path for path, _ in kinds_by_path(printed[job])}
        assert {f"{parent}/{key}" for key in keys.split()} - paths == set(), job


def test_result_json_holds_what_is_printed(printed, folder):
    for job in [*RUNS, "fit", "study"]:
        assert read_json(folder / job / "result.json") == printed[job], job
    stored = released_fixture("study/runs/all/seed-0/result.json")
    assert lost_keys(stored, printed["train"]) == []


@pytest.mark.usefixtures("printed")
def test_config_json_has_every_released_setting(folder):
    stored = released_fixture("run/config.json")
    assert lost_keys(stored, read_json(folder / "train" / "config.json")) == []
    for command in [*RUNS, "fit"]:
        settings = read_json(folder / command / "config.json")["settings"]
        for option in options_of(command):
            kind = kind_of(settings[option.flag.removeprefix("--").replace("-", "_")])
            is_unset_text = kind == "null" and option.kind == "TEXT"
            assert kind == KIND_OF_SETTING[option.kind] or is_unset_text, (command, option.flag)
