eval "$(glasstree completion)"
