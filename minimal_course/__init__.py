"""The course's command line: a student's commands, the grader, the classroom and the site. See cli.py."""
