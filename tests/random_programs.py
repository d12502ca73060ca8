"""Random programs in the whole rules language."""

import random
from pathlib import Path

IMPORT = "from math import atan2, cos, pi, sin, sqrt\n"
# C or its <math.h> has these names too.
ARGUMENTS = ["pow", "NAN", "y1"]
FORMS = [
    "$ + $",
    "$ - $",
    "$ * $",
    "-$",
    "($) * ($)",
    "$ / (# + x)",
    "($) / 4",
    "($) ** 2",
    "(x - 1) ** -3",
    "abs($)",
    "min($, $)",
    "max($, $, $)",
    "sqrt(x + 2)",
    "sqrt(abs($))",
    "sin($)",
    "cos($)",
    "atan2($, x)",
    "# * ($)",
    "x * pi",
]


class Writer:
    """Writes random programs. In a form, $ is an expression, x a variable and # a number."""

    def __init__(self, seed):
        self.chance, self.names = random.Random(seed), list(ARGUMENTS)

    def expression(self, depth=2):
        form = self.chance.choice(FORMS if depth else ["x", "x", "# * x"])
        parts = {
            "$": lambda: self.expression(self.chance.randrange(depth)),
            "#": lambda: self.chance.choice(["1", "2", "0.5", "1.7"]),
            "@": lambda: self.chance.choice(self.names),
        }
        form = form.replace("x", "@").replace("ma@", "max")
        return "".join(parts[sign]() if sign in parts else sign for sign in form)

    def test(self, depth=2):
        if depth == 0 or self.chance.random() < 0.3:
            order = self.chance.choice(["<", "<=", ">", ">="])
            return self.chance.choice(
                [
                    f"{self.expression()} {order} 0.3 * {self.expression(0)} + 0.0137",
                    f"-0.613 {order} {self.expression()} {order} 1.317",
                    f"{self.chance.choice(ARGUMENTS)} {self.chance.choice(['==', '!='])} 1",
                ]
            )
        form = self.chance.choice(["{} and {}", "{} or {}", "not ({} or {})", "({}) and not {}"])
        return form.format(self.test(depth - 1), self.test(depth - 1))

    def program(self, continuous):
        """The action depends on every test, so that none hides behind another."""
        lines = [f"def policy({', '.join(ARGUMENTS)}):", "held = 0"]
        lines.append(f"if y1 == 2: return {'(0, 0)' if continuous else 0}")
        for feature in ("fabs", "is_undefined"):
            lines.append(f"{feature} = {self.expression()}")
            self.names.append(feature)
        lines += [f"if {self.test()}: held = held + 1" for _ in range(8)]
        if continuous:
            total = " + ".join(self.expression() for _ in range(12))
            lines.append(f"return (min(max({self.expression()}, -1), 2), held + {total})")
        else:
            lines += [f"if held == {count}: return {count}" for count in range(8)] + ["return 8"]
        return IMPORT + "\n    ".join(lines)


def write(text, name="rules.py"):
    Path(name).write_text(text)
    return name
