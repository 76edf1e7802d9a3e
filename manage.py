#!/usr/bin/env python
from orchive.cli import main

if __name__ == "__main__":
    main()
