#!/usr/bin/env python
import sys

from bev_plugins.cli import main

if __name__ == "__main__":
    sys.exit(main(["print_config", *sys.argv[1:]]))
