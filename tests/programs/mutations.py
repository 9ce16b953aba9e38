"""Small random changes to text, bytes, XML and HDF5 files. Each function takes a random.Random."""

import contextlib
import copy
import re
from xml.etree import ElementTree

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
# Attributes that mean something, with their possible texts. NAME is any object of the file.
MEANINGS = {
    "units": "m|km/h|Pa|hPa|degrees_east|degrees_north|rad|K|1|%|lg(re 1 m)|0 m|m^99 s-1|Sv|"
    "months since 0-1-1|s since 1582-10-04 23:59:60 +1430|days since 2147483647-12-31",
    "calendar": "standard|julian|noleap|all_leap|360_day|none",
    "standard_name": "depth|time|longitude|grid_latitude|air_pressure|forecast_period|radius|"
    "atmosphere_sigma_coordinate|eastward_wind|specific_humidity|surface_air_pressure",
    "axis": "X|Y|Z|T",
    "positive": "up|down",
    "coordinates": "NAME|NAME NAME|NAME NAME NAME",
    "cell_measures": "area: NAME|volume: NAME",
    "cell_methods": "area: sum|x: y: mean",
    "formula_terms": "ap: NAME b: NAME ps: NAME|a: NAME b: NAME p0: NAME ps: NAME|"
    "sigma: NAME ps: NAME ptop: NAME",
    "face_dimensions": "NAME: NAME (padding: both) NAME: NAME (padding: none)",
    "grid_mapping_name": "mercator|rotated_latitude_longitude|albers_equal_area",
    **dict.fromkeys(("bounds", "edges", "grid", "grid_mapping", "meshesPath"), "NAME"),
}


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


def mutate_xml(random, data):
    """Leaves the XML well formed, so that the change reaches what reads its elements."""
    root = ElementTree.fromstring(data)
    for _ in range(random.choice([1, 1, 2, 3])):
        pairs = [(parent, child) for parent in root.iter() for child in parent] or [(root, root)]
        (parent, element), other = random.choice(pairs), random.choice(pairs)[1]
        name = random.choice([*element.attrib] or ["Name"])
        match random.randrange(9):
            case 0:
                parent[:] = [child for child in parent if child is not element]
            case 1:
                random.choice([parent, other]).append(copy.deepcopy(element))
            case 2:
                element.text = random.choice([other.text, ""])
            case 3:
                element.attrib.pop(name, None)
            case 4:
                element.attrib.update(random.sample([*other.items()], min(len(other.attrib), 2)))
            case 5 | 6:
                element.set(name, mutate_text(random, element.get(name, "")))
            case _:
                element = random.choices(pairs, [1 + len(e.text or "") for _, e in pairs])[0][1]
                element.text = mutate_text(random, element.text or "")
    return ElementTree.tostring(root, "unicode").encode(errors="surrogateescape")


def reshape_keeping_scales(random, item):
    """Gives a dataset another shape, with the dimensions that it had, or its users still on it."""
    file, path, is_scale = item.file, item.name, item.is_scale
    scales = [list(axis.values()) for axis in item.dims]
    users = [(file[user], axis) for user, axis in item.attrs.get("REFERENCE_LIST", [])]
    for user, axis in users:
        user.dims[axis].detach_scale(item)
    shape = [random.choice([n, n, n, n - 1, n + 1, 0, 1, 2, 2**40]) for n in item.shape]
    shape = random.choice([shape, shape, shape, shape[1:], [*shape, 2]])
    if np.prod(shape, dtype=float) > 10**6:
        replace_dataset(file, path, shape=shape, dtype="f4", chunks=(64,) + (1,) * len(shape[1:]))
    else:
        replace_dataset(file, path, data=np.resize(item[()], shape))
    for user, axis in users if is_scale else []:
        user.dims[axis].attach_scale(file[path])
    for axis, own in zip(file[path].dims, scales):
        for scale in own:
            axis.attach_scale(scale)


def mutate_meaning(random, name):
    """Changes what a file says of its datasets, and keeps the dimensions that join them."""
    with h5py.File(name, "r+") as file:
        items = [file]
        file.visititems(lambda path, item: items.append(item))
        datasets = [item for item in items if isinstance(item, h5py.Dataset)]
        item, dataset = random.choice(items), random.choice(datasets)
        done = f"{dataset.name}: "
        # h5py refuses some of these changes half way, which spoils the file as well. An earlier
        # change may also have left the dataset empty or huge.
        with contextlib.suppress(
            ValueError, RuntimeError, TypeError, LookupError, OverflowError, MemoryError
        ):
            match random.randrange(6):
                case 0:
                    done += "reshaped"
                    reshape_keeping_scales(random, dataset)
                case 1:
                    done += "other values"
                    values = np.array(dataset, "f8")
                    where = random.choice([0, -1, slice(None), slice(None, None, 2)])
                    values.flat[where] = random.choice(VALUES)
                    dataset[...] = random.choice([values, values, np.flip(dataset), -dataset[...]])
                case 2:
                    done += "other scale"
                    axis = dataset.dims[random.randrange(dataset.ndim)]
                    for scale in axis.values():
                        axis.detach_scale(scale)
                    axis.attach_scale(random.choice([d for d in datasets if d.is_scale] or [item]))
                case _:
                    item = random.choices(items, [1 + len(plain_attributes(i)) for i in items])[0]
                    key = random.choice(random.choice([plain_attributes(item), []]) or [*MEANINGS])
                    text = random.choice(MEANINGS.get(key, "NAME").split("|"))
                    text = re.sub("NAME", lambda _: random.choice(items).name[1:] or "/", text)
                    item.attrs[key] = text = text if random.random() < 0.8 else garble(random, text)
                    done = f"{item.name}@{key} = {text!r}"
    return done


def garble(random, text):
    return np.bytes_(mutate_text(random, text).encode(errors="surrogateescape"))


def mutate_record(random, name, settings):
    """Changes a result's record. `settings` has pairs of an option's name and a sound value."""
    done = []
    with h5py.File(name, "r+") as file:
        record = file["divfree"].attrs
        record["format_version"] = version = random.choice([1, 2, 3, 3, 3, 3])
        for _ in range(random.choice([1, 1, 2, 3])):
            key = random.choice([key for key in record if key != "format_version"])
            match random.randrange(5):
                case 0:
                    del record[key]
                case 1 | 2:
                    record[key] = garble(random, str(record[key]))
                case _:
                    own, value = random.choice(settings)
                    key = key[: key.rfind(".") + 1] + own
                    record[key] = value if random.random() < 0.7 else garble(random, value)
            done.append(f"@{key} = {record.get(key)!r}")
    return f"format {version}: {'; '.join(done)}"
