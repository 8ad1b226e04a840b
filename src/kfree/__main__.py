"""``python -m kfree``."""

import sys

from kfree.cli import main

sys.exit(main())
