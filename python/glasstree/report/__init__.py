"""`glasstree report`: one HTML page. The command computes its figures, and this draws them."""

from glasstree.parent import work_for_parent


def main(arguments: list[str]) -> int:
    def work() -> None:
        from glasstree.report.page import write_report  # it needs the extra

        write_report(*arguments)

    return work_for_parent(work, "report")
