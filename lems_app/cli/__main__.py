"""`python -m lems_app.cli` is `lems`, for a checkout that is not installed."""

from lems_app.cli import main

if __name__ == "__main__":
    main()
