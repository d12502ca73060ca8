import importlib.metadata
import re
import subprocess

from helpers import BUILD, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_options_page_is_current():
    printed = subprocess.check_output(BUILD / "tests" / "tool_reference", text=True)
    assert (ROOT / "docs/options.md").read_text() == printed, (
        "run build/check/tests/tool_reference > docs/options.md"
    )


def test_every_documented_command_and_flag_is_in_its_help():
    lines = [line for page in PAGES for line in page.read_text().splitlines()]
    calls = [
        found
        for line in lines
        if (found := re.match(r"glasstree ((?:study )?[a-z]+)([^#]*)$", line))
    ]
    assert calls
    for name, rest in (call.groups() for call in calls):
        text = run(*name.split(), "--help").stdout
        assert f"Example: glasstree {name}" in text
        assert all(flag in text for flag in re.findall(r"--[a-z-]+", rest)), rest


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", own).replace(" ", "-") for own in titles]


def test_the_package_and_the_command_have_one_version():
    version = run("--version").stdout.split()[1]
    assert importlib.metadata.version("glasstree") == version
