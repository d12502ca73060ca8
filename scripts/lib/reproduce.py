"""Prints the tables of docs/results.md, except those on speed, which scripts/bench prints."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from table_clinical import clinical, poetree
from table_imitation import imitation, naive
from table_lander import fidelity
from table_memory import memory
from table_ppo import ppo
from table_recovery import recovery
from table_rules import OTHER_ENVS, cart, other_env, rules, walkers
from table_studies import shapes, stability

TABLES: dict[str, Callable[[int | None], None]] = {
    "ppo": ppo,
    "imitation": imitation,
    "naive": naive,
    "rules": rules,
    "lander": partial(rules, lander=True),
    "fidelity": fidelity,
    "recovery": recovery,
    "memory": memory,
    "walkers": walkers,
    "cart": cart,
    "stability": stability,
    "shapes": shapes,
    **{env_id: partial(other_env, env_id) for env_id in OTHER_ENVS},
}
CLINICAL = {"clinical": clinical, "poetree": poetree}


def main() -> None:
    parser = argparse.ArgumentParser("scripts/reproduce", description=__doc__)
    known = [*TABLES, *CLINICAL]
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}")
    parser.add_argument(
        "--table", type=Path, help="a table of visits, with the columns id, time and action"
    )
    parser.add_argument(
        "--seeds", type=int, help="the number of seeds, in place of each table's default"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no table is named {unknown.pop()}")
    for name in options.names or known:
        if name in CLINICAL:
            CLINICAL[name](options.seeds, options.table)
        else:
            TABLES[name](options.seeds)


if __name__ == "__main__":
    main()
