"""The command line: python -m divfree convert, and python -m divfree compare."""

import argparse
import sys
from pathlib import Path

from divfree._errors import InputError
from divfree.compare import DEFAULT_TITLE, PICTURE_FORMATS, compare
from divfree.convert import convert


def declare_convert(command: argparse.ArgumentParser) -> None:
    command.description = (
        "Copies the arrays of a NumPy, PyTorch, MATLAB v5, classic netCDF, Tecplot, mesh or text "
        "file, or of a Zarr store or an OpenFOAM case, to an HDF5 file that the programs read."
    )
    command.add_argument("input", type=Path, metavar="INPUT")
    command.add_argument("-o", "--output", type=Path, help="default: the input's name, with .h5")
    command.add_argument("--overwrite", action="store_true", help="replace an output that exists")
    command.set_defaults(
        run=lambda **options: "\n".join(convert(options.pop("input"), **options, is_isolated=True))
    )


def declare_compare(command: argparse.ArgumentParser) -> None:
    command.description = (
        "Compares models by the reports that check_mass wrote with --report, and prints the table."
    )
    command.add_argument("reports", type=Path, nargs="+", metavar="REPORT.json")
    command.add_argument(
        "-o",
        "--output",
        dest="outputs",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="the page (.html) or the table (.csv, .md, .tex); may be repeated",
    )
    command.add_argument(
        "--names",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="one for each report; reports of one name are one model (default: the files' names)",
    )
    command.add_argument("--title", default=DEFAULT_TITLE, help="the heading of the page")
    command.add_argument(
        "--figures", type=Path, metavar="FOLDER", help="gets a file for each chart"
    )
    command.add_argument("--format", choices=PICTURE_FORMATS, default="pdf", help="of those files")
    command.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    command.set_defaults(run=compare)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m divfree")
    commands = parser.add_subparsers(required=True)
    declare_convert(commands.add_parser("convert", help="copy a file's arrays to HDF5"))
    declare_compare(commands.add_parser("compare", help="compare the reports of several models"))
    options = vars(parser.parse_args())
    try:
        print(options.pop("run")(**options))
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
