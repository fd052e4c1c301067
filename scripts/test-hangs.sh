#!/bin/sh
# Runs tests/hangs with the programs in the given folder. PyTorch goes into target/hangs, unless PYTHON names one that has it.
set -eu
cd "$(dirname "$0")/.."
PATH=$(realpath "$1"):$PATH
shift

if [ -z "${PYTHON:-}" ]; then
    PYTHON=$PWD/target/hangs/bin/python
    uv venv --quiet --allow-existing target/hangs
    uv pip install --quiet --python "$PYTHON" torch numpy
fi
exec "$PYTHON" -B tests/hangs/test_hangs.py "$@"
