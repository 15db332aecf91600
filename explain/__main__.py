"""`python -m explain`."""

from explain.cli import main

if __name__ == "__main__":
    main(prog_name="explain")
