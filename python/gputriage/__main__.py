"""`python -m gputriage`."""

from gputriage._script import main

if __name__ == "__main__":
    main()
