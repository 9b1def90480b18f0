"""Lets `python course.py X`, as the lessons write it, run the installed `minimal-agents X`."""

import sys

try:
    from minimal_agents.course.cli import main
except ImportError:
    sys.exit("This Python has no minimal-agents. Activate the environment that you installed it in.")
sys.exit(main())
