"""`python -m fibi_bringup` is the `fibi` command."""

import sys

from fibi_bringup.cli import main

sys.exit(main())
