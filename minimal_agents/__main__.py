"""`python -m minimal_agents` is the `minimal-agents` command, which lives in `minimal_course`."""

from minimal_course.cli import main

raise SystemExit(main())
