"""The baseline of the recurrent benchmark: the same tree and loss in PyTorch, on the same table.

Patients are sorted by length within a batch, as in a packed sequence, so no padding is computed.
Only the hidden state is computed step by step. The loss then takes all visits at once.
"""

import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

DEPTH, UNITS, BATCH = 3, 4, 256
EVOLUTION = CONSISTENCY = 1e-3
OPTIONS = f"policy=rdt:{DEPTH} units={UNITS} minibatch={BATCH}"


def read_patients(path: Path) -> tuple[list[Tensor], int]:
    """Each patient's rows of inputs and action, and how many inputs are measurements."""
    table = np.genfromtxt(path, delimiter=",", skip_header=1)
    table = table[np.lexsort((table[:, 1], table[:, 0]))]
    first = np.r_[True, np.diff(table[:, 0]) != 0]
    values, action = table[:, 2:-1], table[:, -1]
    missing = np.isnan(values)
    values[first] = np.where(missing[first], np.nanmedian(values, axis=0), values[first])
    last = np.maximum.accumulate(np.arange(len(table))[:, None] * ~np.isnan(values))
    previous = np.roll(action, 1) * ~first
    inputs = np.c_[np.take_along_axis(values, last, 0), missing[:, missing.any(0)], previous]
    rows = np.c_[(inputs - inputs.mean(0)) / inputs.std(0), action].astype(np.float32)
    patients = [torch.from_numpy(patient) for patient in np.split(rows, np.flatnonzero(first)[1:])]
    return patients, values.shape[1]


class Tree(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, measured: int) -> None:
        super().__init__()
        self.observed = nn.Linear(inputs, 2**DEPTH - 1)
        self.history_weights = nn.Parameter(torch.randn(UNITS, 2**DEPTH - 1))
        self.actions, self.expected, self.history = (
            nn.Parameter(torch.randn(2**DEPTH, width)) for width in (2, measured, UNITS)
        )
        # For each leaf, the gates on its path, among the gates and then their complements.
        self.paths = torch.tensor(
            [
                (node >> (up + 1)) - 1 + (2**DEPTH - 1) * (node >> up & 1)
                for node in range(2**DEPTH, 2 ** (DEPTH + 1))
                for up in range(DEPTH)
            ]
        )

    def leaves(self, margins: Tensor, history: Tensor) -> Tensor:
        gates = torch.addmm(margins, history, self.history_weights).sigmoid()
        both = torch.cat([gates, 1 - gates], 1).index_select(1, self.paths)
        return both.view(-1, 2**DEPTH, DEPTH).prod(2)

    def loss(self, rows: Tensor, sizes: list[int], before: Tensor) -> Tensor:
        inputs, measured = rows[:, :-1], self.expected.shape[1]
        history = torch.zeros(sizes[0], UNITS)
        leaf_histories = self.history.tanh()
        histories, steps = [], []
        for margins in self.observed(inputs).split(sizes):
            histories.append(history[: len(margins)])
            steps.append(self.leaves(margins, histories[-1]))
            history = steps[-1] @ leaf_histories
        leaves, actions, later = torch.cat(steps), self.actions.softmax(1), slice(sizes[0], None)
        p = leaves @ actions
        expected = leaves[before] @ (4 * self.expected.tanh())
        predicted_margins = self.observed(torch.cat([expected, inputs[later, measured:]], 1))
        q = self.leaves(predicted_margins, torch.cat(histories)[later]) @ actions
        total = -p.gather(1, rows[:, -1:].long()).log().sum()
        total = total + EVOLUTION * (expected - inputs[later, :measured]).square().sum()
        return (total + CONSISTENCY * (p[later] * (p[later] / q).log()).sum()) / len(rows)


def visits_per_second(path: Path, epochs: int) -> float:
    patients, measured = read_patients(path)
    batches = []
    for chosen in torch.randperm(len(patients)).split(BATCH):
        packed = pack_sequence([patients[index] for index in chosen], enforce_sorted=False)
        sizes = packed.batch_sizes
        later = torch.arange(int(sizes[0]), len(packed.data))
        batches.append(
            (packed.data, sizes.tolist(), later - sizes[:-1].repeat_interleave(sizes[1:]))
        )
    tree = Tree(patients[0].shape[1] - 1, measured)
    adam = torch.optim.Adam(tree.parameters(), 0.05, fused=True)
    for epoch in range(1 + epochs):
        if epoch == 1:  # the first warms up
            began = time.perf_counter()
        for batch in batches:
            adam.zero_grad()
            tree.loss(*batch).backward()
            adam.step()
    return epochs * sum(map(len, patients)) / (time.perf_counter() - began)
