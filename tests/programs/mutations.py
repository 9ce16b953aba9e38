"""Small random changes to text, bytes and HDF5 files. Each function takes a random.Random."""

import re

import h5py
import numpy as np

NUMBERS = """
0 1 2 3 4 7 -1 -2 0.5 -0 64 1e-320 1e-200 1e200 1e308 1e999 nan inf 2147483647 2147483648
-2147483648 4294967297 9223372036854775807 -9223372036854775808 99999999999999999999
""".split()  # noqa: SIM905
WORDS = [
    *"xyztcnpuv,:=[]()*/^-+.@%<>?\"'{}$ \t",
    *("", "%T", "[c=", "[c=0]", "**", "{}", "{0}", "pi", "sin(", "x-", "u_x", "in.h5:", ".."),
    *(
        "periodic",
        "wall",
        "fixed",
        "odd",
        "km",
        " since ",
        " per ",
        "s-1",
        "é",
        "\udcff",
        300 * "a",
    ),
]
VALUES = [0, 1, -1, 2, 0.5, 1e-320, 1e-200, 1e200, 1.7e308, 2**31, 2**63, np.nan, np.inf, -np.inf]
TYPES = ["i1", "u8", ">i4", "f2", ">f8", "g", "?", "c16", "S4", [("a", "f8")], ("f8", (2,))]
# What the layouts look for, to be put on objects that lack it.
ATTRIBUTES = """
units axis positive standard_name coordinates scale_factor add_offset _FillValue _Unsigned
missing_value valid_range NAME CLASS DIMENSION_LIST DIMENSION_LABELS REFERENCE_LIST MATLAB_class
MATLAB_empty spacing dx dt t time grid_space value axisLabels fieldBoundary openPMD latestIndex
bounds cell_measures cell_methods grid_mapping calendar valid_min formula_terms compress
""".split()  # noqa: SIM905
NAMES = """
x y z t u v w dx dt mask solid points cells grid density divfree zcoor_uv _start
""".split()  # noqa: SIM905


def mutate_text(random, text):
    tokens = re.findall(r"-?\d[\d.]*|\w+|.", text, re.S) or [""]
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        at = random.randrange(len(tokens))
        numbers = [k for k, token in enumerate(tokens) if re.match(r"-?\d", token)]
        match random.randrange(8):
            case 0:
                tokens[at] = ""
            case 1:
                tokens[at] = random.choice(WORDS)
            case 2:
                tokens.insert(at, random.choice(WORDS))
            case 3:
                tokens[at] = random.choice(tokens)
            case 4:
                tokens[at:at] = tokens[at : at + random.randint(1, 12)]
            case 5:
                del tokens[at + 1 : at + random.choice([3, 12, len(tokens)])]
            case _:
                tokens[random.choice(numbers or [at])] = random.choice(NUMBERS)
    return "".join(tokens)


def mutate_bytes(random, data):
    if data.isascii() or random.random() < 0.3:
        text = mutate_text(random, data.decode(errors="surrogateescape"))
        return text.encode(errors="surrogateescape")
    at, width = random.randrange(len(data)), random.choice([1, 4, 8])
    number = random.choice([0, 1, 2, 3, -1, 2 ** (8 * width - 1) - 1, -(2 ** (8 * width - 1))])
    return data[:at] + number.to_bytes(width, "little", signed=True) + data[at + width :]


def any_value(random):
    count = random.choice([0, 1, 2, 3, 4, 6, 40])
    texts = ["x", "y", "z", "t", "", "xy", "r", "periodic", "m/s", "km", "hours since 2000-01-01"]
    return random.choice(
        [
            np.float64(random.choice(VALUES)),
            np.array(random.choices(VALUES, k=count), "f8"),
            np.arange(count),
            np.bytes_(random.choice(texts)),
            random.choice(texts),
            np.array(random.choices(texts, k=count), "S"),
            np.zeros(count, random.choice(TYPES)),
            h5py.Empty(random.choice(["f8", "S4"])),
        ]
    )


def mutate_array(random, values):
    values = np.array(values)
    if values.dtype.kind in "SUO" and values.size > 0:
        texts = [
            v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values.flat
        ]
        at = random.randrange(len(texts))
        if random.random() < 0.7:
            texts[at] = mutate_text(random, texts[at])
        values = np.reshape([text.encode(errors="surrogateescape") for text in texts], values.shape)
        if random.random() < 0.5:
            return values
    if values.dtype.kind not in "Sbiuf" or values.size == 0:
        return any_value(random)
    axis = random.randrange(max(values.ndim, 1))
    match random.randrange(8):
        case 0:
            return np.expand_dims(values, random.randint(0, values.ndim))
        case 1:
            return np.take(values, 0, axis)
        case 2:
            return np.take(values, range(random.choice([0, 1, 2, 3, 4])), axis, mode="wrap")
        case 3:
            return random.choice([values.T, values.ravel(), np.flip(values), np.tile(values, 2)])
        case 4 if values.dtype.kind != "S":
            with np.errstate(all="ignore"):
                return values.astype(random.choice(TYPES[:-2]))
        case 5 | 6 if values.dtype.kind != "S":
            values = values.astype("f8")
            where = random.choice([0, -1, random.randrange(values.size), slice(None)])
            values.flat[where] = random.choice(VALUES)
            return values
    return any_value(random)


def replace_dataset(file, path, **dataset):
    attributes = {name: file[path].attrs[name] for name in plain_attributes(file[path])}
    del file[path]
    file.create_dataset(path, **dataset).attrs.update(attributes)


def plain_attributes(item):
    return [name for name in item.attrs if not name.endswith("_LIST")]


def mutate_object(random, file, path):
    """Spoils one object of an HDF5 file, and returns what was done."""
    item = file[path]
    names = plain_attributes(item)
    choice = random.randrange(-2 * len(names), 12)
    if choice < 4 and names:
        name = random.choice(names)
        item.attrs[name] = value = mutate_array(random, item.attrs[name])
        return f"@{name} = {value!r}"
    if choice == 4 and item.attrs:
        name = random.choice(list(item.attrs))
        del item.attrs[name]
        return f"@{name} removed"
    if choice == 5 or path == "/":
        name = random.choice(ATTRIBUTES)
        item.attrs[name] = value = any_value(random)
        return f"@{name} = {value!r}"
    if choice == 6:
        other = f"{item.parent.name}/{random.choice(NAMES)}"
        if other.split("/")[-1] not in list(item.parent):
            file.move(path, other)
        return f"moved to {other}"
    if choice == 7 or not isinstance(item, h5py.Dataset):
        other = random.choice([None, "group", h5py.SoftLink(path), file["/"], any_value(random)])
        del file[path]
        if other is not None:
            file[path] = file.create_group(None) if isinstance(other, str) else other
        return f"replaced by {other!r}"
    if choice == 8 and item.ndim > 0 or item.size is None or item.size > 10**6:
        shape = [random.choice([n, n, 2**33, 2**40]) or 1 for n in item.shape or [1]]
        shape = shape if np.prod(shape, dtype=float) < 2**62 else [2**60, *(1 for _ in shape[1:])]
        replace_dataset(file, path, shape=shape, dtype="f4", chunks=(1,) * len(shape))
        return f"declared as {shape}"
    values = mutate_array(random, item[()])
    replace_dataset(file, path, data=values)
    return f"now {getattr(values, 'shape', '')} {values!r:.80}"


def mutate_hdf5(random, name):
    """Spoils up to three objects of an HDF5 file, and returns what was done."""
    done = []
    for _ in range(random.choice([1, 1, 2, 3])):
        with h5py.File(name, "r+") as file:
            paths = ["/"]
            file.visit(lambda path, paths=paths: paths.append(f"/{path}"))
            weights = [1 + len(plain_attributes(file[path])) for path in paths]
            path = random.choices(paths, weights)[0]
            done.append(f"{path}: {mutate_object(random, file, path)}")
    return "; ".join(done)
