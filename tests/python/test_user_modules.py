"""Which modules count as the user's own."""

from pathlib import Path


def test_namespace_packages_count_and_what_pip_put_beside_them_does_not():
    from glasstree import user_modules

    files = {
        "rig.py": "def later():\n    import vendored, space.inner.part",
        "space/inner/part.py": "",
        "vendored/__init__.py": "",
        "vendored-1.0.dist-info/RECORD": "vendored/__init__.py,sha256=0,0",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    own = ["rig.py", "space/inner/part.py"]
    assert user_modules.files_to_check(["rig"]) == own
    assert sorted(user_modules.files_to_send(["rig"], [])) == own
