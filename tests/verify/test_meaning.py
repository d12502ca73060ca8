"""What is proved, for each kind of rules and each form of test."""

import math
import random

import numpy as np
import pytest

from glasstree.errors import InputError
from helpers import release_only
from proving import ask, policy_of

pytestmark = release_only

MATH = "from math import atan2, cos, sin, sqrt\n"
STEER = """# actions: left, stay, right
def policy(x, y):
    lean = x + 2 * y
    if lean > 0.1:
        return 2
    elif lean < -0.1:
        return 0
    return 1
"""
MASKED = '''def policy(distance, allowed=None):
    if distance > 2:
        return first_allowed(allowed, 2, 1)
    else:
        return first_allowed(allowed, 1)


def first_allowed(allowed, *preferred):
    """The first preferred action that is allowed, or else the lowest one that is."""
    actions = range(3)
    if allowed is not None and len(allowed) != len(actions):
        raise ValueError("allowed needs a truth value for each action")
    for action in (*preferred, *actions):
        if allowed is None or allowed[actions.index(action)]:
            return action
    raise ValueError("no action is allowed")
'''
REMEMBERS = """START = (0, 0)
def policy(state, x):
    last_x, count = state
    if x > last_x:
        return 1, (x, count + 1)
    return 0, (x, 0)
"""
WARD = """# actions: wait, treat
# fill: lactate = 1.4
# code: ward 0 = general
# code: ward 1 = icu
# trend: lactate_change = the change of lactate
def policy(state, lactate, lactate_missing, lactate_change, ward, previous_action):
    if lactate_missing == 1:
        return (0.5, 0.5), 0
    elif ward == 1 and lactate > 2:
        return (0.2, 0.8), 1
    elif state == 1 and previous_action == 1 and lactate_change > 0:
        return (0.1, 0.9), 1
    return (0.9, 0.1), 0
"""


def law(expression):
    return f"{MATH}def policy(x, y):\n    return ({expression},)\n"


def threshold(test):
    return f"{MATH}def policy(x, y):\n    if {test}:\n        return 1\n    return 0\n"


def notes(found):
    return "\n".join(found["notes"])


@pytest.mark.parametrize(
    ("given", "then", "holds"),
    [
        ("lean > 0.1", "action == 'right'", True),
        ("lean >= 0.1", "action == right", False),
        ("-0.02 < x < 0.02 and y == 0", "action not in (0, 2)", True),
        ("x * y > 0 and x > 1", "not (action == 0 or action == 1)", True),
        ("x * y > 0", "action in (1, 2)", False),
        ("action == 0", "min(x, y) < 0", True),
        ("x > 1\ny > 1", "action != 0\naction != 1", True),
        ("sqrt(x) > 2 and y ** 2 < 1", "action == 2", True),
        # In doubles the sum is above 0.3.
        ("x == 0.1 and y == 0.2", "x + y <= 0.3", True),
    ],
)
def test_tests_take_every_form(given, then, holds):
    assert ask(STEER, then, given=given)["holds"] is holds


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("acton == 1", "did you mean action?"),
        ("action = 1", "compare with"),
        ("action == 'rigth'", "did you mean right?"),
        ("x + 1", "no test"),
        ("sine(x) > 0", "did you mean sin?"),
        ("x ** 0.5 > 0", "whole number"),
        ("action[1] == 0", "count from 0 to 0"),
        ("(x > 0) & (y > 0)", "join tests with and"),
        ("x is None", "missing value"),
        ("open('made', 'w') == 1", "no function"),
        ("x.real > 0", "no expression"),
    ],
)
def test_a_bad_test_is_refused_with_its_cause(then, message):
    with pytest.raises(InputError, match=message):
        ask(STEER, then)


def test_a_given_that_nothing_satisfies_is_no_silent_proof():
    for given in ("x > 2", "sin(x) > 0.9"):
        found = ask(STEER, "action == 0", given=given, bounds=[1, 1])
        assert found["holds"] and found["vacuous"] and "proves nothing" in notes(found)
    assert "none of its codes" in notes(ask(STEER, "action != 3"))


def test_a_counterexample_survives_float32():
    rules = threshold("0.3 * x + 0.7 * y >= 0.1")
    found = ask(rules, "action == 0", given="x <= 0.1 and y <= 0.11")
    floats = np.array(found["counterexample"], np.float32)
    assert policy_of(rules)(*floats) == policy_of(rules)(*floats.tolist()) == 1


def test_a_counterexample_on_a_boundary_is_real_or_else_unknown():
    found = ask(threshold("x >= 0.1"), "action == 0", given="x <= 0.1")
    assert found["counterexample"] == [0.1, 0] and "as doubles" in notes(found)
    x, y = ask(threshold("3 * x + 7 * y == 1"), "action == 0", given="x > 0.4")["counterexample"]
    assert 3 * x + 7 * y == 1
    found = ask(threshold("x * x == 2"), "action == 0")
    assert found["holds"] is None and "doubles" in found["reason"]


def test_rules_that_raise_break_every_property():
    for given in (None, "action > 5"):
        found = ask(law("min(1 / (x - 3), 1)"), "action <= 1", given=given)
        assert found["counterexample"][0] == 3 and "ZeroDivisionError" in found["error"]
    assert ask(law("sqrt(x)"), "action >= 0")["counterexample"][0] < 0
    assert ask(law("x ** -2"), "True")["counterexample"][0] == 0
    assert ask(threshold("x != 0 and 1 / x > 2"), "action == 0 or x < 0.5")["holds"]
    assert "--then has no value" in notes(ask(law("x"), "action / x == 1"))
    assert "not covered" in notes(ask(law("x"), "action > 0", given="1 / x > 0"))
    assert ask(law("x / x"), same_as=law("1"))["counterexample"][0] == 0
    assert "both sets of rules raise" in notes(ask(law("1 / x"), same_as=law("1 / x")))


def test_trigonometry_is_proved_refuted_or_left_open():
    assert ask(law("sin(x) ** 2 + cos(x) ** 2"), "action == 1")["holds"]
    assert ask(law("sin(x)"), "action > 0.47", given="0.5 <= x <= 2")["holds"]
    assert ask(law("atan2(y, x)"), "action < 0.8", given="0 < y < x")["holds"]
    x, _ = ask(law("cos(x)"), "action > -0.999999", given="100 < x < 107")["counterexample"]
    assert math.cos(x) <= -0.999999
    swing = threshold("sin(x + y) > 0.3 * atan2(y, x)")
    assert ask(swing, same_as=threshold("0.6 * atan2(y, x) < -2 * sin(-y - x)"))["holds"]
    assert ask(swing, same_as=swing.replace("0.3", "0.31"))["holds"] is False


def test_a_proof_says_that_it_ignores_the_sign_of_zero():
    first, second = law("atan2(-(x - y), -1)"), law("atan2(y - x, -1)")
    assert policy_of(first)(1.0, 1.0) != policy_of(second)(1.0, 1.0)
    assert "sign of that zero" in notes(ask(first, same_as=second))
    assert notes(ask(first, same_as=second, given="x > y")) == ""


@pytest.mark.parametrize(
    "lines",
    [
        "y = 0 * (1 / x) + y",
        "y = y + sqrt(x) * 0",
        "y = y - 2 * (0.0 * abs(3 + x ** -1)) * y",
        "y = (0 * sqrt(x) * 0 + y)",
        "y = 1 / x - 1 / x + y",
        "y = y * (1 / x) ** 0",
        "y = y + 0 / x",
        "unused = 1 / x",
        "if 1 / x > 0: y = y",
        "if 1 / x > 0 and y > 0: return 1",
    ],
)
def test_an_exception_counts_even_where_the_value_does_not(lines):
    plain = MATH + "def policy(x, y):\n    if y > 0:\n        return 1\n    return 0\n"
    edited = plain.replace("    if", f"    {lines}\n    if")
    found = ask(edited, same_as=plain)
    with pytest.raises((ZeroDivisionError, ValueError)):
        policy_of(edited)(*found["counterexample"])
    assert ask(edited, same_as=plain, given="x > 0")["holds"]


def test_rounding_does_not_refute_an_identity():
    found = ask(law("sin(2 * x)"), same_as=law("2 * sin(x) * cos(x)"), given="1 < x < 1.0001")
    assert found["holds"] is None and "sin, cos or atan2" in found["reason"]


def test_masks_are_among_the_unknowns():
    assert ask(MASKED, "allowed[action]")["holds"]
    assert ask(MASKED, "action == 2", given="distance > 2 and allowed[2]")["holds"]
    found = ask(MASKED, "action != 0")
    assert found["counterexample"][1] == [True, False, False] or found["counterexample"][0] <= 2
    assert policy_of(MASKED)(*found["counterexample"]) == 0
    assert ask(MASKED, "action != 2")["counterexample"][1] == [True, True, True]
    assert ask(MASKED, same_as=MASKED.replace("2, 1)", "2)"))["counterexample"][1] == [1, 1, 0]
    unmasked = "def policy(d):\n    if d > 2:\n        return 2\n    return 1\n"
    found = ask(MASKED, same_as=unmasked)
    assert found["holds"] and "only one of the two takes action masks" in notes(found)


def test_memory_is_proved_for_one_step_from_any_state():
    assert ask(REMEMBERS, "next_state[1] >= 0", given="count >= 0")["holds"]
    assert ask(REMEMBERS, "next_state[0] == x and (action == 1 or x <= state[0])")["holds"]
    found = ask(REMEMBERS, "action == 1", given="x > 5")
    assert list(map(len, [found["counterexample"], found["counterexample"][0]])) == [2, 2]
    assert policy_of(REMEMBERS)(*found["counterexample"])[0] == 0
    assert "not in the first state" in notes(found)
    assert ask(REMEMBERS, "action == 1")["counterexample"][0] == [0, 0]


def test_states_are_compared_only_where_they_can_be():
    assert ask(REMEMBERS, same_as=REMEMBERS.replace("x > last_x", "x - last_x > 0"))["holds"]
    found = ask(REMEMBERS, same_as=REMEMBERS.replace("count + 1", "count + 2"))
    assert found["next_state"] != found["other"]["next_state"]
    assert "only the next states differ" in notes(found)
    found = ask(REMEMBERS, same_as=REMEMBERS.replace("(0, 0)", "(1, 0)"))
    assert found["other"]["counterexample"][0] == [1, 0] and 0 < found["counterexample"][1] <= 1
    shorter = "START = 0\ndef policy(s, x):\n    if x > s:\n        return 1, x\n    return 0, x\n"
    found = ask(REMEMBERS, same_as=shorter)
    assert found["holds"] is None and "cannot be compared" in found["reason"]


def test_clinical_rules_take_labels_codes_and_probabilities():
    measured = "ward is icu and lactate > 2 and not lactate_missing"
    assert ask(WARD, "action == 'treat' and next_state == 1", given=measured)["holds"]
    assert ask(WARD, "probability['treat'] <= 0.8", given="previous_action == 'wait'")["holds"]
    assert ask(WARD, "state in (0, 1) and ward in (-1, 'general', 'icu')")["holds"]
    assert ask(WARD, "action == 'wait'", given="lactate_missing")["holds"]  # the first of a tie
    found = ask(WARD, "action == 'wait'", given="ward != 'icu'")
    assert policy_of(WARD)(*found["counterexample"]) == ((0.1, 0.9), 1)


def test_clinical_rules_are_matched_by_their_columns():
    assert ask(WARD, same_as=WARD.replace("lactate, lactate_missing", "lactate_missing, lactate"))[
        "holds"
    ]
    found = ask(WARD, same_as=WARD.replace("0.2, 0.8", "0.3, 0.7"))
    assert found["holds"] is False and "probabilities differ" in notes(found)
    assert "fill in lactate differently" in notes(ask(WARD, same_as=WARD.replace("1.4", "3")))
    with pytest.raises(InputError, match="same order"):
        ask(WARD, same_as=WARD.replace("wait, treat", "treat, wait"))
    with pytest.raises(InputError, match="code ward differently"):
        ask(WARD, same_as=WARD.replace("general", "surgery"))


def test_a_trend_is_not_the_column_of_its_name():
    column = WARD.replace(
        "trend: lactate_change = the change of lactate", "fill: lactate_change = 0"
    )
    with pytest.raises(InputError, match="derives lactate_change"):
        ask(WARD, same_as=column)


@pytest.mark.parametrize(
    ("comment", "words"),
    [
        ("missing: -999", "count as missing"),
        ("unit: lactate = mg/dL", "the unit of lactate"),
        ("action: dose", "the action column"),
    ],
)
def test_rules_that_read_a_table_differently_get_a_note(comment, words):
    assert words in notes(ask(WARD, same_as=f"# {comment}\n{WARD}"))
    assert notes(ask(WARD, same_as=WARD)) == ""


def test_tests_in_sequence_do_not_multiply_into_paths():
    chance = random.Random(0)
    steps = [f"if {chance.uniform(-1, 1):.2f} * x + y > {k / 50}: n = n + 1" for k in range(200)]
    rules = "\n    ".join(["def policy(x, y):", "n = 0", *steps, "return (n,)"])
    assert ask(rules, "0 <= action <= 200")["holds"]
    assert ask(rules, same_as=rules.replace("n = n + 1", "n = 1 + n"))["holds"]
