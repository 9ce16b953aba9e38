"""Saves a field (t, c, x, y[, z]) as each data set or tool does.

A writer returns the function that reads the field back, with the same tool, in that order.
"""

import h5py
import netCDF4
import numpy as np
import xarray
from support import load

TIMES = np.array([0.5, 0.75, 1.0])


def letters(u):
    return "xyz"[: u.shape[1]]


def last(u):
    return np.moveaxis(u, 1, -1)


def first(u):
    return np.moveaxis(u, -1, 1)


def flip(u):
    """Reverses the order of the spatial axes."""
    return u.transpose(0, 1, *range(u.ndim - 1, 1, -1))


def parts(names, pick=lambda values: values):
    return lambda path: np.stack([pick(load(name, path)) for name in names], axis=1)


def well(path, u, lines, sides=(), grid_type="cartesian"):
    with h5py.File(path, "w") as file:
        file.attrs.update(dataset_name="test", grid_type=grid_type, n_spatial_dims=len(lines))
        file.attrs.update(n_trajectories=1, simulation_parameters=[])
        grid = file.create_group("dimensions")
        grid.attrs["spatial_dims"] = list(letters(u))
        for name, line in [("time", TIMES), *zip(letters(u), lines)]:
            grid.create_dataset(name, data=line).attrs.update(
                sample_varying=False, time_varying=False
            )
        boundaries = file.create_group("boundary_conditions")
        for axis, kind, ends in sides:
            group = boundaries.create_group(f"{axis}_{kind.lower()}")
            group.attrs.update(bc_type=kind, associated_dims=[axis], associated_fields=[])
            group.attrs.update(sample_varying=False, time_varying=False)
            group["mask"] = np.isin(np.arange(len(grid[axis])), np.arange(len(grid[axis]))[ends])
        for name in ("scalars", "t0_fields", "t2_fields"):
            file.create_group(name).attrs["field_names"] = []
        file.create_group("t1_fields").attrs["field_names"] = ["velocity"]
        file.create_dataset("t1_fields/velocity", data=last(u)[None]).attrs.update(
            dim_varying=[True] * len(lines), sample_varying=True, time_varying=True
        )
    return lambda path: first(load("t1_fields/velocity", path)[0])


def pdebench_compressible(path, u, lines):
    names = [f"V{axis}" for axis in letters(u)]
    with h5py.File(path, "w") as file:
        for c, name in enumerate(names):
            file[name] = u[None, :, c]
            file[f"{letters(u)[c]}-coordinate"] = lines[c]
        file["density"] = file["pressure"] = np.ones_like(u[None, :, 0])
        file["t-coordinate"] = [*TIMES, 1.25]
    return parts(names, lambda values: values[0])


def pdebench_incompressible(path, u, written=3):
    with h5py.File(path, "w") as file:
        file.attrs.update(config="domain_size: [1, 1]\nvelocity_extrapolation: ZERO\n")
        file.attrs["latestIndex"] = written - 1
        kept = (np.arange(3) < written)[:, None, None, None]
        for name, values in {
            "velocity": last(u),
            "particles": np.ones_like(last(u)[..., :1]),
        }.items():
            file.create_dataset(name, data=(kept * values)[None], compression="lzf", shuffle=True)
        file["force"] = last(u)[:1]
        file["t"] = (kept.ravel() * TIMES)[None]
    return lambda path: first(load("velocity", path)[0])


def pdebench_samples(path, u, lines):
    with h5py.File(path, "w") as file:
        for name in ("0000", "0001"):
            file.create_dataset(f"{name}/data", data=last(flip(u)), compression="lzf")
            for axis, line in zip("xyt", [*lines, TIMES]):
                file[f"{name}/grid/{axis}"] = line
    return lambda path: flip(first(load("0001/data", path)))


def pdearena(path, u, steps):
    with h5py.File(path, "w") as file:
        group = file.create_group("valid")
        group["u"], group["t"], group["dt"] = np.ones_like(u[None, :, 0]), TIMES[None], [1.5]
        for c, (axis, n, h) in enumerate(zip("xy", u.shape[2:], steps)):
            group[f"v{axis}"] = u[None, :, c]
            group[axis] = np.linspace(0, n * h, n)[None]
            group[f"d{axis}"] = [n * h / (n - 1)]
    return parts(["valid/vx", "valid/vy"], lambda values: values[0])


def jhtdb(path, u, lines):
    names = [f"Velocity_{k:04}" for k in (9, 10, 11)]
    dimensions = ("zcoor", "ycoor", "xcoor", "values")
    xarray.Dataset(
        {name: (dimensions, frame) for name, frame in zip(names, last(flip(u)))},
        {f"{axis}coor": line.round(5).astype("f4") for axis, line in zip("xyz", lines)},
    ).to_netcdf(path, engine="h5netcdf")

    def read(path):
        with xarray.open_dataset(path, engine="h5netcdf") as data:
            return flip(first(np.stack([data[name].values for name in names])))

    return read


def dedalus(path, u, lines, labels=None):
    labels = labels or ("xz" if len(lines) == 2 else "xyz")
    with h5py.File(path, "w") as file:
        task = file.create_dataset("tasks/u", data=u, chunks=(1, *u.shape[1:]))
        file["tasks/b"] = u[:, 0]
        task.dims[0].label = "t"
        scales = [(0, "write_number", [1, 2, 3]), (0, "sim_time", TIMES)]
        for a, (label, line) in enumerate(zip(labels, lines), 2):
            task.dims[a].label = label
            scales.append((a, f"{label}_hash_3f{a}", line))
        for axis, name, values in scales:
            scale = file.create_dataset(f"scales/{name}", data=values)
            scale.make_scale(name)
            task.dims[axis].attach_scale(scale)
    return lambda path: load("tasks/u", path)


def openpmd(path, u, lines, yee=False, geometry="cartesian"):
    """Saves in Fortran order, in millimetres, and with a unit for each component."""
    axes, units = letters(u), np.array([2.0, 0.5, 4.0])[: len(lines)]
    with h5py.File(path, "w") as file:
        file.attrs.update(openPMD=np.bytes_("1.1.0"), meshesPath=np.bytes_("fields/"))
        for step, time, frame in zip((5, 10, 100), TIMES, flip(u)):
            file.create_group(f"data/{step}").attrs.update(time=4 * time, timeUnitSI=0.25)
            file[f"data/{step}/fields/E/x"] = frame[0]
            record = file.create_group(f"data/{step}/fields/B")
            record.attrs.update(geometry=np.bytes_(geometry), dataOrder=np.bytes_("F"))
            record.attrs.update(axisLabels=np.array(list(axes), "S"), gridUnitSI=1e-3)
            record.attrs["gridSpacing"] = [1e3 * (line[1] - line[0]) for line in lines]
            record.attrs["gridGlobalOffset"] = [1e3 * line[0] for line in lines]
            for c, axis in enumerate(axes):
                position = [0.5 * (yee and other != axis) for other in axes]
                record.create_dataset(axis, data=frame[c] / units[c]).attrs.update(
                    position=position, unitSI=units[c]
                )
    return lambda path: flip(
        np.array(
            [
                [
                    unit * load(f"data/{step}/fields/B/{axis}", path)
                    for axis, unit in zip(axes, units)
                ]
                for step in (5, 10, 100)
            ]
        )
    )


def netcdf(path, u, lines, components=None):
    """Saves with y descending and in kilometres, and the second component in cm/s."""
    axes, names, factors = letters(u), "UVW", [1, 100, 1]
    components = components or range(len(lines))
    with netCDF4.Dataset(path, "w") as file:
        for name, line in [("time", TIMES), *zip(axes, lines)]:
            file.createDimension(name, len(line))
            variable = file.createVariable(name, "f8", name)
            variable[:] = line[::-1] / 1000 if name == "y" else line
            variable.units = {"time": "seconds since 2000-01-01", "y": "km"}.get(name, "m")
        for c in components:
            variable = file.createVariable(names[c], "f8", ("time", *axes[::-1]), zlib=True)
            variable[:] = factors[c] * flip(np.flip(u, 3))[:, c]
            variable.units = "cm s-1" if c == 1 else "m/s"

    def read(path):
        with netCDF4.Dataset(path) as file:
            stored = np.stack([file[names[c]][:] / factors[c] for c in components], axis=1)
        return np.flip(flip(stored), 3)

    return read


def xarray_labelled(path, u, lines):
    """One variable, with its components last, labelled and backwards, and an axis of length 1."""
    axes = letters(u)
    labels = list("uvw"[: len(lines)])
    array = xarray.DataArray(u, {"time": TIMES, "component": labels, **dict(zip(axes, lines))})
    array = array.sel(component=labels[::-1]).expand_dims("member").transpose(..., "component")
    array.to_dataset(name="prediction").to_netcdf(path, engine="netcdf4")

    def read(path):
        with xarray.open_dataarray(path) as data:
            return data[0].sel(component=labels).transpose("time", "component", *axes).values

    return read


def matlab(path, u, lines):
    """Saves variables (y, x[, z], t), with coordinates from meshgrid."""
    names = "uvw"[: len(lines)]
    variables = dict(
        zip("XYZ", np.meshgrid(*lines)), t=TIMES[None], note=np.array([[72, 105]], "u2")
    )
    variables.update(
        {name: np.moveaxis(u[:, c], 0, -1).swapaxes(0, 1) for c, name in enumerate(names)}
    )
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            dataset = file.create_dataset(name, data=values.T, compression="gzip")
            dataset.attrs["MATLAB_class"] = np.bytes_("char" if name == "note" else "double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return parts(names, lambda values: np.moveaxis(values.T.swapaxes(0, 1), -1, 0))


def vtkhdf(path, u, lines):
    """A 2-D image has no z axis, and a third component of zeros."""
    missing = 3 - len(lines)
    with h5py.File(path, "w") as file:
        image = file.create_group("VTKHDF")
        image.attrs.update(Version=[2, 0], Type=np.bytes_("ImageData"), Direction=np.eye(3).ravel())
        image.attrs["WholeExtent"] = [end for x in lines for end in (2, len(x) + 1)] + [
            0,
            0,
        ] * missing
        image.attrs["Spacing"] = [x[1] - x[0] for x in lines] + [1] * missing
        image.attrs["Origin"] = [3 * x[0] - 2 * x[1] for x in lines] + [0] * missing
        image["Steps/Values"] = TIMES
        image["PointData/field 1"] = last(flip(np.concatenate([u, 0 * u[:, :missing]], axis=1)))
        image["PointData/other"] = image["PointData/field 1"][()]
        image["PointData"].attrs["Vectors"] = np.bytes_("field 1")
    return lambda path: flip(first(load("VTKHDF/PointData/field 1", path)))[:, : len(lines)]


def plain_parts(path, u, lines):
    names = [f"V_{axis.upper()}" for axis in letters(u)]
    with h5py.File(path, "w") as file:
        file["T"], file["p"] = TIMES, u[:, 0]
        for c, name in enumerate(names):
            file[name], file[letters(u)[c]] = flip(u)[:, c], lines[c]
    return lambda path: flip(parts(names)(path))


def plain_prediction(path, u, lines):
    with h5py.File(path, "w") as file:
        file["results/Pred"], file["results/velocity"], file["t"] = u, 0 * u, TIMES
        for axis, values in zip("xyz", np.meshgrid(*lines, indexing="ij")):
            file[f"results/{axis}"] = values
    return lambda path: load("results/Pred", path)


def plain_steps(path, u, lines):
    with h5py.File(path, "w") as file:
        for step, time, frame in zip((2, 10, 100), TIMES, last(u)):
            file[f"step_{step}/velocity"] = frame
            file[f"step_{step}"].attrs["time"] = time
        for axis, line in zip("xyz", lines):
            file[f"grid/{axis}"] = line
    return lambda path: first(np.array([load(f"step_{k}/velocity", path) for k in (2, 10, 100)]))


def plain_points(path, u, lines):
    with h5py.File(path, "w") as file:
        file["U"], file["time"] = last(u).reshape(3, -1, len(lines)), TIMES
        for axis, values in zip("xyz", np.meshgrid(*lines, indexing="ij")):
            file[axis] = values.reshape(-1, 1)
    return lambda path: first(load("U", path).reshape(last(u).shape))
