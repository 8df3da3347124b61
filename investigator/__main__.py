"""`python -m investigator` is the `investigate` command."""

from investigator.cli import main

if __name__ == "__main__":
    main()
