import sys

from cubelet.cli import main

sys.exit(main())
