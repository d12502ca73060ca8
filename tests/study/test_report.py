import json
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from clinic import NO_BASELINES, fit, ward
from helpers import ROOT, long, long_under_asan, read_json, refusal, release_only, result, run

SCRIPT = "</script><script>alert(1)</script>$"


@pytest.fixture
def visit():
    """Opens a folder's report in Chromium, which must neither complain nor fetch anything."""
    troubles = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: troubles.append(what))
        page.on(
            "request",
            lambda r: (
                r.url.startswith("data:") or r.is_navigation_request() or troubles.append(r.url)
            ),
        )

        def visit(folder, *flags):
            run("report", folder, *flags)
            page.goto(Path(folder, "report.html").absolute().as_uri())
            return page

        yield visit
    assert not troubles


def charts(folder):
    return {path.stem for path in Path(folder, "charts").iterdir() if ET.parse(path)}


@pytest.mark.parametrize("level", ["axis", "none"])
@release_only
@long
def test_the_slider_moves_the_picture_and_lights_the_path(visit, level):
    quick = [
        "--steps",
        3000,
        "--min-updates",
        500,
        "--restarts",
        1,
        "--refit-starts",
        2,
        "--refit-updates",
        300,
    ]
    run(
        "distill",
        "MountainCar-v0",
        "--teacher",
        "heuristic",
        *quick,
        "--harden",
        level,
        "--mode",
        "hard",
        "-o",
        "run",
    )
    page, frames, actions = visit("run"), set(), set()
    for step in range(0, 80, 8):
        page.locator("#slider").fill(str(step))
        action = page.locator("#values td").nth(1).text_content()
        assert action in page.locator("#tree .lit.end").text_content()
        frames.add(page.locator("#frame").get_attribute("src"))
        actions.add(action)
    assert len(frames) > 7 and actions == {"push left", "push right"}
    assert {"learning", "importance", "importance-along-the-episode", "action-map"} <= charts("run")


@long_under_asan
def test_a_clinical_report_keeps_a_script_tag_as_text(visit):
    fit(
        [{SCRIPT: row.pop("smoker"), **row, "patient": SCRIPT + row["patient"]} for row in ward()],
        *NO_BASELINES,
    )
    page = visit("run")
    page.locator("#patient").select_option(index=1)
    page.locator("#slider").fill("2")
    assert page.locator("#tree .lit.end").count() == 1 and page.locator("script").count() == 2
    assert (
        SCRIPT in page.locator("#values").text_content()
        and SCRIPT in page.locator("#patient").text_content()
    )
    assert "on held-out patients" in Path("run/charts/importance.svg").read_text()
    assert "general" in page.locator("#values").text_content()
    assert "Audit by" in page.content() and {"roc", "calibration"} <= charts("run")


@release_only
@long
def test_a_wide_state_machine_is_legible_and_its_timeline_has_the_state(visit):
    """Every patient's hours start at 4, so they make no cohorts. The sex does."""
    chain = "".join(
        f"    if hours_since_admission == {4 * k}:\n        return (0.5, 0.5), {k % 3}\n"
        for k in range(1, 14)
    )
    rows = [
        {
            "patient": p,
            "date": t,
            "hours_since_admission": 4 * (t + 1),
            "sex": "FM"[p % 2],
            "decision": int(t > 1),
        }
        for p in range(40)
        for t in range(4)
    ]
    fit(rows, *NO_BASELINES, "--previous-action", "off")
    model = read_json("run/model.json")
    last = "    if state == 1:\n        return (0, 1), 0\n    return (1, 0), 0"
    text = f"def policy(state, hours_since_admission):\n{chain}{last}"
    model["policy"] = {"kind": "rules", "lines": text.splitlines()}
    Path("run/model.json").write_text(json.dumps(model))
    page = visit("run")
    page.locator("#slider").fill("2")
    assert page.locator("#values tr", has_text="state").locator("td").all_text_contents()[
        1:
    ] == list("0120")
    assert page.locator("#tree .outline .lit").count() == 4
    assert "then state 0" in page.locator("#tree .lit.end").text_content()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "Audit by the first sex" in page.content() and "AUROC on starts" in page.content()


@release_only
@long
def test_a_studys_report_sets_its_seeds_side_by_side(visit):
    flags = ["--steps", 3000, "--harden", "none", "--episodes", 3, "--vary", "policy=sdt:2,linear"]
    run("study", "train", "CartPole-v1", *flags, "--seeds", "0-2", "-o", "s")
    assert visit("s").locator("figure.tree svg").count() == 3
    assert {
        "learning",
        "score-against-size",
        "group-1-distances",
        "group-2-importance-across-seeds",
    } <= charts("s")
    assert "return lost" in Path("s/charts/group-1-importance-across-seeds.svg").read_text()


def assert_replays_the_worst(page, scored):
    worst = scored["worst_episodes"][0]
    usual, title = page.locator(".replay h3").all_text_contents()
    assert title == (
        f"The worst episode: seed {worst['seed']}, return {worst['return']:.5g}, "
        f"{worst['length']} steps"
    )
    assert f"seed {worst['seed']}," not in usual and "95% interval" in page.content()
    # It has pictures only if its actions gave that return in Gymnasium too.
    assert page.locator(".frame").count() == 2 and "replay" not in "".join(
        page.locator(".note").all_text_contents()
    )
    page.locator("#slider-worst").fill(str(worst["length"] - 1))
    assert page.locator("output").all_text_contents() == ["Step 0", f"Step {worst['length'] - 1}"]
    assert page.locator("#tree-worst .lit.end").count() == 1


@release_only
@long
def test_a_released_run_is_evaluated_to_find_its_worst_episode(visit):
    shutil.copytree(ROOT / "tests/fixtures/v1/study/runs/all/seed-0", "run")
    assert "one episode, so none is the worst" in visit("run").content()
    stored = read_json("run/result.json") | {"episodes": 12, "seed": 5}
    Path("run/result.json").write_text(json.dumps(stored))
    assert_replays_the_worst(visit("run"), result("eval", "run", "--episodes", 12, "--seed", 5))


DRAWN = """
import gymnasium as gym
import numpy as np
from teaching_tasks import Fingerprint

class Drawn(Fingerprint):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}

    def __init__(self, masked=False, render_mode=None):
        super().__init__(masked=masked)
        self.render_mode = render_mode

    def render(self):
        return np.full((8, 8, 3), 20 * self.steps, np.uint8)

def doubled(env):
    return gym.wrappers.TransformReward(env, lambda reward: 2 * reward)

gym.register("Drawn-v0", Drawn)
"""


@release_only
@long
def test_the_worst_episode_is_replayed_with_its_memory_masks_wrapper_and_arguments(visit):
    shutil.copy(ROOT / "tests/support/teaching_tasks.py", ".")
    Path("drawn.py").write_text(DRAWN)
    task = ["drawn:Drawn-v0", "--wrapper", "drawn:doubled"]
    flags = ["--policy", "rdt", "--steps", 300, "--envs", 4, "--restarts", 1, "--workers", 1]
    flags += ["--harden", "none", "--episodes", 15, "--seed", 7, "--env-arg", "masked=True"]
    scored = result("train", *task, *flags, "-o", "run")
    assert_replays_the_worst(visit("run", "--env", *task), scored)


@release_only
@long
def test_equal_returns_have_no_worst_and_a_changed_return_is_noted(visit):
    flags = ["--steps", 2000, "--harden", "none", "--max-episode-steps", 5, "--episodes", 4]
    stored = result("train", "MountainCar-v0", *flags, "-o", "run")
    page = visit("run")
    assert page.locator(".replay").count() == 1
    assert "All 4 evaluation episodes have the same return, -5," in page.content()

    stored["return_min"] = stored["worst_episodes"][0]["return"] = -9
    Path("run/result.json").write_text(json.dumps(stored))
    assert "-9 when it was scored, but -5 in the replay" in visit("run").content()


def test_a_folder_without_a_result_is_refused():
    assert "no finished run" in refusal("report", ".")


@long
@release_only
def test_the_charts_of_a_formula_without_conditions_show_its_gradient():
    Path("r.py").write_text("# env: Pendulum-v1\ndef policy(c, s, w):\n    return (0.2 * w,)\n")
    quick = ["--steps", 2000, "--refit-starts", 1, "--refit-updates", 100, "--search-steps", 20000]
    run("harden", "r.py", *quick, "--goal", "fidelity", "--episodes", 2, "-o", "run")
    run("report", "run")
    page = Path("run/report.html").read_text()
    assert "The gradient at each step" in page
    assert "weight on the path" not in Path("run/charts/importance.svg").read_text()
