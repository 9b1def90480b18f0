#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
[[ -d $source/course ]] || source=$source/source
cd "$source/course"

python=
for candidate in python3 python3.13 python3.12 python3.11; do
  if "$candidate" -c 'import ensurepip, sys; assert sys.version_info >= (3, 11)' 2>/dev/null; then
    python=$candidate
    break
  fi
done
if [[ -z $python ]]; then # Ubuntu 22.04 has only 3.10, so uv fetches a newer one
  apt-get update && apt-get install -y python3-pip
  python3 -m pip install --target "$source/uv" -c requirements.txt uv
  "$source/uv/bin/uv" python install 3.12
  python=$("$source/uv/bin/uv" python find --no-project --managed-python 3.12)
fi

"$python" course.py grade --help >/dev/null || { cat .venv/setup.log; exit 1; } # installs what grading needs

# Ubuntu's own chromium is a snap, which cannot run in a container.
if grep -q '"browser": true' "$source/minimal-agents.json" && ! command -v chromium google-chrome; then
  .venv/bin/python -m playwright install --with-deps chrome
fi

.venv/bin/python -m minimal_course.classroom.gradescope "$source"
