import importlib.metadata
import re
import subprocess

from helpers import BUILD, ROOT, release_only, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_options_page_is_current():
    printed = subprocess.check_output(BUILD / "tests" / "tool_reference", text=True)
    assert (ROOT / "docs/options.md").read_text() == printed, (
        "run build/check/tests/tool_reference > docs/options.md"
    )


@release_only
def test_every_documented_command_and_flag_is_in_its_help():
    blocks = [block for page in PAGES for block in page.read_text().split("```")[1::2]]
    lines = [line for block in blocks for line in block.splitlines()]
    calls = [
        found
        for line in lines
        if (found := re.match(r"glasstree ((?:study )?[a-z]+)([^#]*)$", line))
    ]
    assert calls
    for name, rest in (call.groups() for call in calls):
        assert f"Example: glasstree {name}" in run(*name.split(), "--help").stdout
        full_help = run(*name.split(), "--help-all").stdout
        assert all(flag in full_help for flag in re.findall(r"--[a-z-]+", rest)), rest


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name}: {target}#{anchor}"


def test_the_package_and_the_command_have_one_version():
    version = run("--version").stdout.split()[1]
    assert importlib.metadata.version("glasstree") == version
