"""The peer of the imitation benchmark: a CDT in PyTorch, with no loop over nodes or samples."""

import time
from typing import Any

import torch
from torch.nn import functional


def paths(depth: int) -> Any:
    """[leaves][2 * gates]: 1 where the way to a leaf takes that side of that gate."""
    gates = 2**depth - 1
    taken = torch.zeros(gates + 1, 2 * gates)
    for leaf in range(gates + 1):
        node = gates + leaf
        while node:
            parent = (node - 1) // 2
            taken[leaf, parent + gates * (node % 2 == 0)] = 1
            node = parent
    return taken


class Cdt:
    """Samples lie along the last axis, and a tree's routing is one product in log space."""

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
        self.paths = paths(depth)

    def route(self, margins: Any) -> Any:
        first = functional.logsigmoid(margins)
        return torch.exp(self.paths @ torch.cat([first, first - margins], dim=-2))

    def loss(self, x: Any, actions: Any) -> Any:
        weights, biases, maps, decision_weights, decision_biases, logits = self.parameters
        reach = self.route(torch.addmm(biases, weights, x))
        features = (maps @ x).view(len(reach), -1, x.shape[1])
        leaves = self.route(decision_weights @ features + decision_biases)
        mixture = logits.softmax(dim=0) @ (reach[:, None] * leaves).sum(dim=0)
        return -mixture.gather(0, actions[None]).log().mean()


def samples_a_second(minibatch: int, updates: int) -> float:
    model = Cdt(depth=3, inputs=8, features=2, actions=4)
    adam = torch.optim.Adam(model.parameters, lr=1e-3, fused=True)
    batches = [(torch.randn(8, minibatch), torch.randint(4, (minibatch,))) for _ in range(200)]
    began = time.perf_counter()
    for update in range(-20, updates):
        began = time.perf_counter() if update == 0 else began
        adam.zero_grad()
        model.loss(*batches[update % len(batches)]).backward()
        adam.step()
    return updates * minibatch / (time.perf_counter() - began)
