"""The child process of `glasstree compare -o`. It can say that matplotlib is missing."""

from pathlib import Path

from glasstree.parent import work_for_parent


def main(arguments: list[str]) -> int:
    def work() -> None:
        from glasstree.report.sweep import write_chart  # it needs the extra

        write_chart(Path(arguments[0]))

    return work_for_parent(work, "report")
