"""The Python side of glasstree: the Gymnasium server that the C library talks to."""
