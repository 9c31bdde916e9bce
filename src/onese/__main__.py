"""``python -m onese``."""

from onese.cli import main

if __name__ == "__main__":
    main()
