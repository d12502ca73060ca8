# What the scripts that compile share. Source it from the root of the checkout.

cores=$(getconf _NPROCESSORS_ONLN)
export CMAKE_BUILD_PARALLEL_LEVEL=$cores

# The cache lies outside the checkout, so that every clone shares it. Its keys are digests of
# contents, and it is always safe to delete.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/glasstree

# Chooses Ninja and ccache where they are installed. With ccache, pip's build and the tests' build
# compile each file once between them, provided that they name the same compiler.
choose_build_tools() {
    export CC=${CC:-cc}
    if command -v ninja >/dev/null; then
        export CMAKE_GENERATOR=Ninja
    fi
    if command -v ccache >/dev/null; then
        export CMAKE_C_COMPILER_LAUNCHER=ccache
        export CCACHE_DIR=$cache/ccache CCACHE_MAXSIZE=1G CCACHE_DEPEND=1
        export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 # Keeps the checkout's path out of the keys.
    fi
}
choose_build_tools

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    if ! output=$("$@" 2>&1); then
        printf '%s\n' "$output" >&2
        return 1
    fi
}

# Usage: pip_install ENVIRONMENT ARGUMENT...
pip_install() {
    [ -x "$1/bin/pip" ] || python3 -m venv "$1"
    "$1/bin/python" -m pip --disable-pip-version-check --quiet install "${@:2}" >&2
}

# Usage: configure NAME [CMAKE_OPTION...]. Sets up build/NAME with the tests and -Werror.
configure() {
    quietly cmake -S . -B "build/$1" -DGLASSTREE_TESTS=ON -DGLASSTREE_WERROR=ON "${@:2}"
}

# Usage: build NAME TARGET...
build() {
    quietly cmake --build "build/$1" --target "${@:2}"
}
