"""The Python API: a layer over the C library's public headers. Import its names from glasstree."""

from glasstree.api.call import Result
from glasstree.api.clinical import ClinicalModel
from glasstree.api.commands import distill, evaluate, fit, harden, load, study, train, verify
from glasstree.api.comparing import compare
from glasstree.api.library import VERSION as __version__
from glasstree.api.policy import Policy
from glasstree.api.progress import Progress

__all__ = [
    "ClinicalModel",
    "Policy",
    "Progress",
    "Result",
    "__version__",
    "compare",
    "distill",
    "evaluate",
    "fit",
    "harden",
    "load",
    "study",
    "train",
    "verify",
]
