"""`python -m thinslab` runs the command line."""

from thinslab.cli.main import main

if __name__ == "__main__":
    main(prog_name="thinslab")
