"""The command line: python -m divfree convert."""

import argparse
import sys
from pathlib import Path

from divfree._errors import InputError
from divfree.convert import convert


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m divfree")
    command = parser.add_subparsers(dest="command", required=True).add_parser(
        "convert",
        help="copy a file's arrays to HDF5",
        description="Copies the arrays of a NumPy, PyTorch, MATLAB v5, classic netCDF or text "
        "file, or of a Zarr store, to an HDF5 file that the programs read.",
    )
    command.add_argument("input", type=Path, metavar="INPUT")
    command.add_argument("-o", "--output", type=Path, help="default: the input's name, with .h5")
    command.add_argument("--overwrite", action="store_true", help="replace an output that exists")
    options = parser.parse_args()
    try:
        print("\n".join(convert(options.input, options.output, options.overwrite)))
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
