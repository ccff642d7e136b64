import sys

from peers.main import main

sys.exit(main())
