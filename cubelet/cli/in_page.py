"""The `cubelet` command as a page runs it: an error is raised, for the page to show."""

import sys

from cubelet.cli import parsed

if __name__ == "__main__":
    arguments = parsed(sys.argv[1:])
    arguments.execute(arguments)
