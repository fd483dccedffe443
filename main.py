"""`python main.py [ARGS]` is the same as `cubelet [ARGS]`."""

import sys

from cubelet.cli import main

if __name__ == "__main__":
    sys.exit(main())
