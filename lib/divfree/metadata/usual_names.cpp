#include "divfree/metadata/usual_names.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "divfree/base/letter_case.hpp"

namespace divfree {
namespace {

using Names = std::vector<std::string>;
/// The components of a field.
using Parts = std::vector<const Variable*>;
using Candidates = std::vector<Parts>;
using Table = std::multimap<std::string, const Variable*>;

const Names predictions{"pred",      "preds",  "prediction", "predictions",
                        "predicted", "output", "outputs",    "yhat"};
const Names velocities{"velocity", "velocities", "vel", "u", "v", "uv", "uvw", "flow"};
const Names momenta{"momentum", "mom"};
const Names magnetic_fields{"b", "magneticfield", "magnetic", "bfield"};
const Names densities{"density", "rho", "dens", "height", "h"};

const Names& scalar_names(Quantity quantity) {
  static const std::map<Quantity, Names> names{
      {Quantity::density, densities},
      {Quantity::stream_function, {"psi", "streamfunction", "vectorpotential"}},
      {Quantity::potential, {"phi", "potential"}},
      {Quantity::vorticity, {"vorticity", "omega", "vort"}},
      {Quantity::any, {"u", "solution", "sol", "usol"}}};
  return names.at(quantity);
}

/// Indexes variables by their plain names, without any affix that marks a prediction, such as
/// pred_.
struct Catalogue {
  explicit Catalogue(const std::vector<Variable>& variables) {
    for (const Variable& variable : variables) {
      const std::string name = plain_name(variable.name);
      plain.emplace(name, &variable);
      if (const std::string standard = plain_name(variable.text("standard_name"));
          !standard.empty() && standard != name)
        plain.emplace(standard, &variable);
      for (const std::string& mark : predictions) {
        if (name.starts_with(mark))
          predicted.emplace(name.substr(mark.size()), &variable);
        else if (name.ends_with(mark))
          predicted.emplace(name.substr(0, name.size() - mark.size()), &variable);
      }
    }
  }
  Table plain, predicted;
};

void add(Candidates& found, const Parts& parts) {
  if (std::ranges::count(found, parts) == 0) found.push_back(parts);
}

Candidates singles(const Table& table, const Names& names) {
  Candidates found;
  for (const auto& [name, variable] : table) {
    if (std::ranges::count(names, name) > 0 && variable->size() > 1) add(found, {variable});
  }
  return found;
}

/// Finds a vector. Separate components, such as vx and vy, are preferred to one variable that has
/// them all.
Candidates vectors(const Table& table, const Names& stems) {
  std::vector<Names> triples;
  for (const std::string& stem : stems) {
    triples.push_back({stem + "x", stem + "y", stem + "z"});
    triples.push_back({"x" + stem, "y" + stem, "z" + stem});
  }
  if (&stems == &velocities) {
    for (const char* end : {"", "wnd", "wind", "vel", "velocity", "a", "o"})
      triples.push_back({std::string("u") + end, std::string("v") + end, std::string("w") + end});
    triples.push_back({"eastwardwind", "northwardwind", "upwardairvelocity"});
    triples.push_back({"ucomponentofwind", "vcomponentofwind"});
  }
  // The components of an axisymmetric field come last, and count only if there are no others.
  const std::size_t cartesian = triples.size();
  for (const std::string& stem : stems) {
    triples.push_back({stem + "r", stem + "z"});
    triples.push_back({stem + "x", stem + "r"});
    triples.push_back({"radial" + stem, "axial" + stem});
  }
  Candidates found;
  for (const Names& triple : triples) {
    if (&triple == triples.data() + cartesian && !found.empty()) break;
    Parts parts;
    bool is_clear = true;
    for (const std::string& name : triple) {
      const std::size_t earlier = parts.size();
      // Where two differ only in case, as u and U do, the one in lower case is the component.
      for (auto [at, end] = table.equal_range(name); at != end; ++at) {
        const Variable& variable = *at->second;
        if (variable.size() > 1 &&
            (table.count(name) == 1 || variable.name == lower_case(variable.name)))
          parts.push_back(&variable);
      }
      is_clear = is_clear && parts.size() <= earlier + 1;
    }
    const auto is_alike = [&](const Variable* part) {
      return part->shape.size() == parts[0]->shape.size();
    };
    if (parts.size() > 1 && is_clear && std::ranges::all_of(parts, is_alike)) add(found, parts);
  }
  return found.empty() ? singles(table, stems) : found;
}

/// The name of the northward wind or current that goes with an eastward one, such as u500,
/// eastward_wind_0 or 10m_u_component_of_wind. It is empty for any other name.
std::string northward_name(std::string name) {
  for (const auto& [east, north] :
       {std::pair<std::string_view, std::string_view>("ucomponentofwind", "vcomponentofwind"),
        {"eastwardwind", "northwardwind"},
        {"eastwardseawatervelocity", "northwardseawatervelocity"},
        {"zonalwind", "meridionalwind"}}) {
    const std::size_t at = name.find(east);
    if (at != std::string::npos && !name.starts_with("tendency"))
      return name.replace(at, east.size(), north);
  }
  const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  const std::size_t unit = std::min(name.find_first_not_of("0123456789", digits), name.size());
  const bool is_wind = is_one_of(name.substr(0, digits), {"u", "ua", "uas", "ugrd", "uwnd"}) &&
                       is_one_of(name.substr(unit), {"", "m", "mb", "hpa"});
  return is_wind ? 'v' + name.substr(1) : "";
}

/// Finds winds whose names also tell their level, with a pair for each level.
Candidates winds(const Table& table) {
  Candidates found;
  for (const auto& [name, east] : table) {
    const std::string other = northward_name(name);
    if (other.empty() || table.count(name) > 1 || table.count(other) != 1) continue;
    const Variable* north = table.find(other)->second;
    if (east->size() > 1 && east->shape.size() == north->shape.size()) add(found, {east, north});
  }
  return found;
}

Candidates flows(const Table& table) {
  Candidates found = vectors(table, velocities);
  if (found.empty()) found = winds(table);
  if (found.empty()) found = vectors(table, momenta);
  Candidates magnetic = vectors(table, magnetic_fields);
  // A b in lower case, or with fewer values than the velocity, is a buoyancy.
  const auto values = [](const Parts& parts) {
    return static_cast<double>(parts.size()) * parts[0]->size();
  };
  std::erase_if(magnetic, [&](const auto& parts) {
    return parts.size() == 1 &&
           (parts[0]->name == "b" || (!found.empty() && values(parts) < values(found[0])));
  });
  // In a compressible plasma, only the magnetic field is solenoidal.
  if (!magnetic.empty() && !singles(table, densities).empty()) return magnetic;
  found.insert(found.end(), magnetic.begin(), magnetic.end());
  return found;
}

Candidates named(const Table& table, Quantity quantity) {
  if (quantity == Quantity::flow) return flows(table);
  const Candidates found = quantity == Quantity::any ? flows(table) : Candidates();
  return found.empty() ? singles(table, scalar_names(quantity)) : found;
}

bool is_geometry(const Variable& variable) {
  return axis_letter(variable.name) != 0 || is_angle(variable.name) ||
         !variable.text("CLASS").empty() ||
         is_one_of(variable.name, {"mask", "solid", "r", "radius", "points", "coords",
                                   "coordinates", "cells", "pos", "grid"}) ||
         variable.name.ends_with("bnds") || variable.name.ends_with("bounds");
}

/// The only field, unless its name says that it is something else.
Candidates lone(const std::vector<Variable>& variables, const Catalogue& catalogue) {
  Candidates found;
  for (const Variable& variable : variables) {
    if (!is_geometry(variable) && variable.size() > 8) found.push_back({&variable});
  }
  for (const Quantity other : {Quantity::flow, Quantity::density, Quantity::stream_function,
                               Quantity::potential, Quantity::vorticity}) {
    const Candidates known = named(catalogue.plain, other);
    // People call any kind of field u, so that name says nothing against it.
    if (!known.empty() && !(known[0].size() == 1 && known[0][0]->name == "u")) return {};
  }
  return found;
}

}  // namespace

std::string plain_name(const std::string& name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; });
  return plain;
}

bool is_one_of(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, plain_name(name)) > 0;
}

char axis_letter(const std::string& name) {
  if (is_one_of(name, {"t", "ts", "tt", "nt", "time", "times", "simtime", "relativetime",
                       "tcoordinate", "step", "frame"}) ||
      is_lead_time_name(name))
    return 't';
  if (is_one_of(name, {"n", "sample", "samples", "batch", "member", "ensemble", "realization",
                       "trajectory", "number", "ens", "ensemblemember", "memberid"}))
    return 'n';
  if (is_one_of(name, {"c", "comp", "component", "components", "channel", "channels", "values",
                       "direction", "variable"}))
    return 'c';
  if (is_one_of(name, {"westeast", "westeaststag", "easting", "lon", "lons", "longitude"}))
    return 'x';
  if (is_one_of(name, {"southnorth", "southnorthstag", "northing", "lat", "lats", "latitude"}))
    return 'y';
  if (is_one_of(name, {"bottomtop", "bottomtopstag", "depth", "altitude"})) return 'z';
  const std::string plain = plain_name(name);
  const std::size_t at = plain.find_first_of("xyz");
  if (at == std::string::npos) return 0;
  const std::string after = plain.substr(at + 1);
  const bool fits =
      is_one_of(plain.substr(0, at),
                {"", "n", "grid", "dim", "resolution", "coord", "coords", "mesh"}) &&
      (after == plain.substr(at, 1) ||
       is_one_of(after, {"",      "s",      "c",          "g",           "f",       "h",     "t",
                         "u",     "v",      "w",          "p1",          "face",    "faces", "edge",
                         "edges", "center", "centers",    "centre",      "centres", "stag",  "coor",
                         "coord", "coords", "coordinate", "coordinates", "grid",    "dim",   "axis",
                         "mesh"}));
  return fits ? plain[at] : '\0';
}

bool is_angle(const std::string& name) {
  return is_one_of(name, {"lat", "lats", "latitude", "lon", "lons", "longitude", "rlat", "rlon",
                          "theta", "azimuth", "colatitude", "navlat", "navlon", "xlat", "xlong"});
}

bool is_foreign_axis(const std::string& name) {
  return is_angle(name) || is_one_of(name, {"r", "radius", "kx", "ky", "kz", "wavenumber"});
}

bool is_lead_time_name(const std::string& name) {
  return is_one_of(name, {"predictiontimedelta", "leadtime", "lead", "forecastperiod"});
}

bool is_counter(const std::string& name) { return is_one_of(name, {"step", "frame"}); }

bool is_scalar_name(const std::string& name) {
  const std::string plain = plain_name(name);
  const auto is_part = [&](const std::string& stem) {
    return plain == stem || (stem.size() > 2 && (plain.starts_with(stem) || plain.ends_with(stem)));
  };
  return std::ranges::any_of(
      std::array{Quantity::density, Quantity::stream_function, Quantity::potential,
                 Quantity::vorticity},
      [&](Quantity quantity) { return std::ranges::any_of(scalar_names(quantity), is_part); });
}

bool is_magnetic_name(const std::string& name) {
  std::string stem = plain_name(name);
  if (!stem.empty() && (axis_letter({stem.back()}) >= 'x' || stem.back() == 'r')) stem.pop_back();
  return std::ranges::count(magnetic_fields, stem) > 0;
}

bool is_component_label(const std::string& label, char letter) {
  const std::string axis{letter};
  return is_one_of(label, {axis, std::string{"uvw"[letter - 'x']}, "u" + axis, "v" + axis,
                           "b" + axis, "velocity" + axis});
}

std::vector<std::size_t> find_quantity(const std::vector<Variable>& variables, Quantity quantity) {
  const Catalogue catalogue(variables);
  Candidates found = named(catalogue.predicted, quantity);
  if (found.empty()) found = singles(catalogue.predicted, {"", "y"});
  // A prediction of no stated kind is no density if it seems to have components.
  if (quantity == Quantity::density && found.size() == 1 && !is_scalar_name(found[0][0]->name)) {
    const std::vector<Index>& shape = found[0][0]->shape;
    const Candidates truth = named(catalogue.plain, quantity);
    if (truth.empty() ? std::ranges::count(shape, 2) + std::ranges::count(shape, 3) > 0
                      : truth[0][0]->shape != shape)
      return {};
  }
  if (found.empty()) found = named(catalogue.plain, quantity);
  if (found.empty()) found = lone(variables, catalogue);
  if (found.empty() && quantity == Quantity::any) found = named(catalogue.plain, Quantity::density);
  if (found.size() != 1) return {};
  std::vector<std::size_t> places;
  for (const Variable* part : found[0]) places.push_back(part - variables.data());
  return places;
}

}  // namespace divfree
