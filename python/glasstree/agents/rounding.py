"""Makes a batch round as single observations do.

A matrix product adds its terms in an order that depends on the number of rows. That changes the
last bit of a continuous action, which in a chaotic task such as a walker changes the return.
"""

from typing import Any

import torch


class RowByRow(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """While it is active, each linear layer takes one row at a time."""

    def __torch_function__(
        self, function: Any, _types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        if function is torch.nn.functional.linear and arguments and len(arguments[0]) > 1:
            rows, *weights = arguments
            return torch.cat([function(row, *weights, **keywords) for row in rows.split(1)])
        return function(*arguments, **keywords)
