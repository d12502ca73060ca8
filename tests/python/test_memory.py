"""Data in memory stays there, and Python's objects are known again by `resume`."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

from clinic import ward
from helpers import read_json, release_only

pytestmark = release_only
QUICK = {
    **{"id": "patient", "time": "date", "action": "decision", "quiet": True, "baselines": False},
    **{"restarts": 1, "updates": 20, "splits": 1, "refit_starts": 1, "generations": 1},
}


def table(seed=0):
    rows = ward(40, seed)
    return {name: [row[name] for row in rows] for name in rows[0]}


def test_no_file_is_left_to_find_at_any_moment(sandbox, monkeypatch):
    import glasstree

    monkeypatch.setattr(tempfile, "tempdir", str(sandbox))
    before, seen = set(Path().iterdir()), []

    def look(_progress):
        seen.append([*sandbox.iterdir(), *set(Path().iterdir()) - before])

    changed_at = sandbox.stat().st_mtime_ns
    model = glasstree.fit(table(), folds=2, callback=look, **QUICK)
    assert len(model.out_of_fold_table()) == len(model.audit_table(table()))
    model.predict(table())
    study = glasstree.study("fit", table(), seeds=range(2), callback=look, **QUICK)
    assert (study["runs"], study["subject"], study["run"]) == (2, "data", None)
    assert study["groups"][0]["stability"]
    assert seen and not any(seen)
    assert sandbox.stat().st_mtime_ns == changed_at


def test_a_run_on_data_in_memory_resumes_only_on_the_same():
    import glasstree

    first = glasstree.fit(table(), out="run", **QUICK)
    assert read_json("run/config.json")["subject"] == first.result_["table"] == "data"
    assert not [path for path in Path("run").iterdir() if "/proc/" in path.read_text()]
    Path("run/result.json").unlink()
    with Path(os.devnull).open():  # The table gets another descriptor.
        assert glasstree.fit(table(), out="run", resume=True, **QUICK).rules() == first.rules()
    with pytest.raises(glasstree.InputError, match="has changed"):
        glasstree.fit(table(1), out="run", resume=True, **QUICK)


def test_the_files_that_come_back_from_a_cluster_name_data_in_memory():
    from glasstree.api.memory import memory_file
    from glasstree.files import name_memory_files

    with memory_file("data") as path:
        content = f'"{path}" "{path.parent}/0"'.encode()
        assert name_memory_files(content) == f'"data" "{path.parent}/0"'.encode()


def test_an_interrupted_fit_gives_its_best_model():
    import glasstree

    def interrupt(progress):
        if progress.stage == "fitting" and progress.done > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as raised:
        glasstree.fit(table(), out="run", callback=interrupt, **QUICK)
    assert "best model so far is in run" in str(raised.value.__cause__)
    expected = glasstree.load("run").predict_proba(table())
    assert np.array_equal(raised.value.model.predict_proba(table()), expected)


def test_a_fingerprint_follows_the_settings_of_an_object_and_not_its_state():
    from glasstree.api.fingerprint import fingerprint

    class Teacher:
        def __init__(self, weights):
            self.weights, self.last = np.array(weights), 0.0

        def __call__(self, observation):
            self.last = self.weights @ observation
            return int(self.last > 0)

    played = Teacher([1.0, 2.0])
    played(np.ones(2))
    assert fingerprint(played).digest == fingerprint(Teacher([1.0, 2.0])).digest
    assert fingerprint(played).digest != fingerprint(Teacher([1.0, 3.0])).digest
