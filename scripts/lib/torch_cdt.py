"""The baseline of the imitation benchmark: a CDT in PyTorch, with no loop over nodes or samples."""

import time
from typing import Any

import torch


class Cdt:
    """Samples lie along the last axis, and a tree is routed a level at a time."""

    def __init__(self, depth: int, inputs: int, features: int, actions: int) -> None:
        gates, leaves = 2**depth - 1, 2**depth
        shapes = [
            (gates, inputs),
            (gates, 1),
            (leaves * features, inputs),
            (gates, features),
            (gates, 1),
            (actions, leaves),
        ]
        self.parameters = [(0.3 * torch.randn(shape)).requires_grad_() for shape in shapes]
        self.levels = [2**level for level in range(depth)]

    def route(self, margins: Any) -> Any:
        first, *others = margins.sigmoid().split(self.levels, dim=-2)
        reach = torch.cat([first, 1 - first], dim=-2)
        for gates in others:
            taken = reach * gates
            reach = torch.cat([taken, reach - taken], dim=-2)
        return reach

    def loss(self, x: Any, actions: Any) -> Any:
        weights, biases, maps, decision_weights, decision_biases, logits = self.parameters
        reach = self.route(torch.addmm(biases, weights, x))
        features = (maps @ x).view(len(reach), -1, x.shape[1])
        leaves = self.route(
            torch.baddbmm(decision_biases, decision_weights.expand(len(reach), -1, -1), features)
        )
        mixture = logits.softmax(dim=0) @ (reach[:, None] * leaves).sum(dim=0)
        return -mixture.gather(0, actions[None]).log().mean()


def samples_per_second(minibatch: int, updates: int) -> float:
    model = Cdt(depth=3, inputs=8, features=2, actions=4)
    adam = torch.optim.Adam(model.parameters, lr=1e-3, fused=True)
    batches = [(torch.randn(8, minibatch), torch.randint(4, (minibatch,))) for _ in range(200)]
    began = time.perf_counter()
    for update in range(-20, updates):
        if update == 0:  # the updates before this one warm up
            began = time.perf_counter()
        adam.zero_grad()
        model.loss(*batches[update % len(batches)]).backward()
        adam.step()
    return updates * minibatch / (time.perf_counter() - began)
