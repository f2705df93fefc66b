"""`python -m verify`, for an installation whose scripts are not on PATH."""

from verify.cli import main

if __name__ == "__main__":
    main()
