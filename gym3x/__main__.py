"""`python -m gym3x` is the `gym3x` command."""

from gym3x.cli.app import app

if __name__ == "__main__":
    app(prog_name="gym3x")
