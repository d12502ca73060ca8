"""What the Python API shows while it works."""

import math
from types import SimpleNamespace

from helpers import release_only

pytestmark = release_only


def test_a_slow_run_says_once_how_long_it_will_take(monkeypatch, capsys):
    # This loads the library, which must wait until the sanitizer run has left the test out.
    from glasstree.api import progress  # noqa: PLC0415

    def messages(later_steps):
        bar = progress.Bar()
        for second in range(6):
            monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda now=second: now))
            update = progress.Progress("training", "steps", 1000 * second, 63000, "", math.nan)
            bar.show(update, later_steps)
        bar.close()
        return capsys.readouterr().err

    assert messages(later_steps=0) == ""
    assert messages(later_steps=240000) == (
        "At 1,000 steps a second, this will take up to about 5 more minutes. "
        "A lower `steps` shortens it.\n"
    )
