name: homework

# Grades the homework that you have started, each time you push. In a fork, enable Actions first.
on:
  push:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  grade:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Grade
        shell: bash
        # Indented, the report stays plain text on the run's summary page.
        run: python course.py check --started | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
