"""What reaches a Python caller names keywords, and a call leaves the caller's process as it was."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import glasstree
from helpers import ROOT, release_only, run

pytestmark = release_only

RULES = ROOT / "tests/fixtures/v1/models/pole.py"
BRIEF = {"steps": 256, "episodes": 2, "harden": "none", "quiet": True}
QUICK_FIT = {"updates": 2, "restarts": 1, "baselines": False, "harden": "none", "quiet": True}
TRACEBACK = 'it raised Oops: no --steps\nor -o\n  File "a.py", line 1, in f\n    go(a --seed)\n'


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("--max-conditions 3 costs 2%", "max_conditions=3 costs 2%"),
        ("use --resume, or another -o", "use resume=True, or another out="),
        ("leave it out with --ignore", "leave it out with ignore="),
        ("--method naive cuts; try --anneal off.", 'method="naive" cuts; try anneal=False.'),
        ("no --gates and --recurrence softmax", 'no gates= and recurrence="softmax"'),
        ("add -o FILE.onnx; or --seeds 0-9", 'add out=FILE.onnx; or seeds="0-9"'),
        ("add --seed 3 --episodes 1", "add seed=3 episodes=1"),
        ('add --missing "a --seed=1"', 'add missing="a --seed=1"'),
        ('the model\'s --policy is "a --l1"', 'the model\'s policy= is "a --l1"'),
        (f"{TRACEBACK}Go on with --resume", f"{TRACEBACK}Go on with resume=True"),
        ("add --duplicates last, mean or keep", 'add duplicates="last", "mean" or "keep"'),
        ("use --dates dmy, or else", 'use dates="dmy", or else'),
        (
            '--memory is "no", but must be one of off|on',
            'memory= is "no", but must be True or False',
        ),
        ("it raised Oops: no --steps", None),
        ("a--seed, x/--out/y, --seed.csv and --no-such-flag", None),
        ("run `glasstree serve --bind x --key k`, or start it with --allow toys", None),
        ("install it with: python -m pip install --force z3", None),
        ("    return 0  # push --force", None),
    ],
)
def test_flags_become_keywords_and_other_text_stays(message, expected):
    from glasstree.api.library import for_python

    assert for_python(message) == (expected or message)


def test_errors_notes_and_summaries_name_keywords():
    with pytest.warns(UserWarning, match='finalists= has no effect, .* harden="none"'):
        policy = glasstree.train("CartPole-v1", finalists=2, out="my --seed 1", **BRIEF)
    assert "Saved in my --seed 1" in repr(policy.result)
    assert "--" not in repr(policy.result).replace("my --seed 1", "")
    assert "--" not in str(glasstree.load("my --seed 1").result["notes"])
    with pytest.raises(
        ValueError, match="^my --seed 1 already holds .* finished; replace .*=True.* out=$"
    ):
        glasstree.train("CartPole-v1", out="my --seed 1", **BRIEF)
    with pytest.raises(ValueError, match="^unknown option no_such=; `glasstree COMMAND"):
        glasstree.train("CartPole-v1", no_such=1)
    with pytest.raises(ValueError, match="^then= and same_as= are two"):
        glasstree.verify(RULES, then="action == 0", same_as=RULES)
    with pytest.raises(ValueError, match="^observation_noise= is"):
        glasstree.compare(RULES, observation_noise=[-1])
    with pytest.raises(ValueError, match="no file none.onnx; check teacher="):
        glasstree.compare(RULES, "onnx:none.onnx")
    with pytest.warns(UserWarning, match="(env|episodes)= has no effect") as caught:
        glasstree.load(RULES).export("c", env="CartPole-v1", episodes=2)
    assert len(caught) == 2


def test_the_message_of_a_teachers_exception_stays():
    def teacher(observation):
        raise KeyError("pass --steps")

    with pytest.raises(RuntimeError, match="pass --steps"):
        glasstree.evaluate("CartPole-v1", teacher, episodes=1, quiet=True)


def test_options_that_the_estimator_sets_get_no_note():
    run("synth", "--patients", 20, "-o", "cohort.csv")
    table = pd.read_csv("cohort.csv")
    table["ward"] = pd.Categorical(table.index % 2)
    first = glasstree.fit(table, **QUICK_FIT)
    again = glasstree.fit(table, init=first, **QUICK_FIT)
    assert "no effect" not in str(first.result_["notes"] + again.result_["notes"])


def test_learning_leaves_the_callers_threads_and_environment_alone(monkeypatch):
    monkeypatch.delenv("GLASSTREE_PYTHON")
    monkeypatch.setenv("PATH", "")
    run("synth", "--patients", 20, "-o", "cohort.csv")
    Path("caller.py").write_text(f"""
import ctypes, os, sys
import numpy
from threadpoolctl import threadpool_info, threadpool_limits

def state():
    pointer = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
    entries = iter(lambda indices=iter(range(10**6)): pointer[next(indices)], None)
    return threadpool_info(), dict(os.environ), sorted(entries)

threadpool_limits(2)
before = state()
import glasstree
glasstree.train("CartPole-v1", steps=1024, search_steps=100, refit_updates=10, quiet=True)
glasstree.fit("cohort.csv", **{QUICK_FIT})
glasstree.evaluate("CartPole-v1", "heuristic", backend="gym", workers=1, episodes=1, quiet=True)
assert before[0] and state() == before
""")
    subprocess.run([sys.executable, "caller.py"], check=True)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_the_api_works_out_does_not_count_as_given_on_resuming():
    run("synth", "--patients", 20, "-o", "cohort.csv")
    roles = {"id": "patient", "time": "date", "action": "treatment"}
    table = pd.read_csv("cohort.csv").rename(columns=roles)
    table = table.assign(ward=pd.Categorical(table.index % 2), bed=table.index % 3)
    table["treatment"] = pd.Categorical(table["treatment"])
    first = glasstree.fit(table, categories="bed", out="run", **roles, **QUICK_FIT)
    Path("run/result.json").unlink()
    again = glasstree.fit(table, out="run", resume=True, quiet=True)
    assert (again.predict_proba(table) == first.predict_proba(table)).all()


def test_a_teacher_is_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="teacher= has no effect"):
        glasstree.train("CartPole-v1", teacher="nonsense", **BRIEF)
    with pytest.raises(ValueError, match="takes no teacher="):
        glasstree.compare("heuristic", env="CartPole-v1", teacher="nonsense")


def test_both_rows_of_a_duplicate_are_counted_alike():
    table = pd.DataFrame({"id": 1, "time": [0, 1, 1], "x": [1, 2, 3], "action": [0, 1, 0]})
    with pytest.raises(ValueError, match="^data, row 2: .* as on row 1; "):
        glasstree.fit(table, quiet=True)
