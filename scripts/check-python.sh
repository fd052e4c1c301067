#!/bin/sh
# Lints all the Python, and type-checks all but the module's tests, with tools that it keeps in target/python-tools.
set -eu
cd "$(dirname "$0")/.."

tools=target/python-tools
if [ ! -x $tools/bin/mypy ]; then
    python3 -m venv $tools
    $tools/bin/pip install --quiet --disable-pip-version-check mypy ruff
fi
git ls-files -z '*.py' | xargs -0 $tools/bin/ruff check --no-cache
# The frameworks that the agent's trial jobs import are not installed here.
git ls-files -z '*.py' ':!python/tests' | xargs -0 $tools/bin/mypy --strict --ignore-missing-imports \
    --allow-untyped-decorators --cache-dir $tools/cache
$tools/bin/mypy --strict --ignore-missing-imports --platform win32 --cache-dir $tools/cache/windows python/gputriage
