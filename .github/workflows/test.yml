name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1" # weekly, so that a broken install is noticed in a quiet month too

permissions:
  contents: read

jobs:
  test:
    # A student's fork has answers in hw/, so its templates rightly differ from ours.
    if: ${{ !github.event.repository.fork }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python course.py
      - run: bash .ci/run
        shell: bash
