#!/bin/bash
# lint.sh COMPILER_FLAG...: runs every linter, and fails if any complains.
set -uo pipefail

files() {
    find proxy tests scripts -name node_modules -prune -o -type f \( "$@" \) -print0
}

status=0
files -name '*.[ch]' | xargs -0 clang-format --dry-run --Werror || status=1
files -name '*.c' | xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- "$@" 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d' || status=1
files -name '*.sh' | xargs -0 shellcheck .ci/run || status=1
files -name '*.py' ! -name 'test_*' | xargs -0 -r mypy --strict --cache-dir=/dev/null || status=1
exit $status
