"""Seeded random points, for where Z3 is slow or misled by trigonometry. They can only refute."""

import ast
import random
from collections.abc import Callable, Iterator
from typing import Any

from glasstree.printed_rules import Number
from glasstree.proofs.evaluate import InDoubles
from glasstree.proofs.inputs import Input, Point
from glasstree.proofs.problem import Problem

SAMPLES, BISECTIONS, NEIGHBOURS = 1500, 10, 24
BISECTED_SHARE = 0.1


class Sampler:
    def __init__(self, problem: Problem, claim: ast.expr | None, fixed: Point) -> None:
        self.problem, self.claim, self.fixed = problem, claim, fixed
        self.chance = random.Random(0)
        numbers: list[Any] = [
            node.value for node in ast.walk(problem.given) if isinstance(node, ast.Constant)
        ]
        self.landmarks: list[Number] = numbers or [1]

    def _clip(self, point: Point) -> Point:
        inputs = self.problem.inputs.all
        return {name: inputs[name].clip(value) for name, value in point.items()} | self.fixed

    def _perturb(self, point: Point, scale: float, share: float) -> Point:
        """Moves about that share of the inputs."""
        chance = self.chance
        return self._clip(
            {
                name: chance.gauss(value, scale) if chance.random() < share else value
                for name, value in point.items()
            }
        )

    def _uniform(self, each: Input, scale: float) -> float:
        if each.low is None or each.high is None:
            return self.chance.gauss(0, scale)
        return self.chance.uniform(each.clip(each.low), each.clip(each.high))

    def _draw(self, near: Point | None) -> Point:
        """Near a point, within the bounds, around 0, or at the corners that --given suggests."""
        chance, inputs = self.chance, self.problem.inputs.all
        kind, scale = chance.random(), 10 ** chance.uniform(-1.5, 1.5)
        if near and kind < 0.3:
            return self._perturb(near, 10 ** chance.uniform(-5, 1), chance.choice((0.3, 1)))
        if kind < 0.5:
            return self._clip({name: self._uniform(each, scale) for name, each in inputs.items()})
        if kind < 0.75:
            return self._perturb(dict.fromkeys(inputs, 0), scale, 1)
        factor = chance.choice((0.9, 0.99, 1, 1.01))
        signed = (chance.choice((-factor, factor)) * chance.choice(self.landmarks) for _ in inputs)
        return self._clip(dict(zip(inputs, signed, strict=True)))

    def _look(self, point: Point) -> tuple[bool, object]:
        """Whether the point breaks the claim in doubles, and which region it lies in."""
        problem, doubles = self.problem, InDoubles()
        try:
            decision = problem.decide(point, doubles)
            if not problem.applies(decision, doubles):
                return False, None
            action = 0 if problem.rule_sets[0].is_continuous else decision.values.get("action[0]")
            return problem.is_broken(self.claim, decision, doubles), action
        except OverflowError:
            return False, None

    def _bisect(self, inside: Point, region: object, outside: Point) -> Iterator[Point]:
        """Properties and edits tend to fail near the edge of an action's region, or of --given."""
        for _ in range(BISECTIONS):
            middle = self._clip({name: (inside[name] + outside[name]) / 2 for name in inside})
            is_broken, found = self._look(middle)
            if is_broken:
                yield middle
            inside, outside = (middle, outside) if found == region else (inside, middle)

    def suspects(self, near: Point | None, has_time: Callable[[], bool]) -> Iterator[Point]:
        """Yields those of a batch of points that break the claim in doubles."""
        last: tuple[Point, object] | None = None
        for _ in range(SAMPLES):
            if not has_time():
                return
            point = self._draw(near)
            is_broken, region = self._look(point)
            if is_broken:
                yield point
            if last and last[1] != region and self.chance.random() < BISECTED_SHARE:
                yield from self._bisect(*last, point)
            if region is not None:
                last = point, region

    def around(self, point: Point) -> Iterator[Point]:
        """Yields points that lie ever nearer to one."""
        for step in range(NEIGHBOURS):
            yield self._perturb(point, 10 ** (-1 - step // 8), 1)
