#include "divfree/io/names.hpp"

#include <cmath>
#include <cstring>

#include <fmt/ranges.h>
#include <fnmatch.h>

#include "divfree/base/option_text.hpp"
#include "divfree/io/documents/view.hpp"
#include "divfree/io/hdf5/link_root.hpp"
#include "divfree/io/hdf5/parts.hpp"
#include "divfree/io/hdf5/whole_read.hpp"
#include "divfree/io/layouts/vtkhdf_steps.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;

struct Target {
  fs::path file;
  std::string path;
  std::string channels;
  std::string attribute;
  std::string addend;  ///< The NAME of an attribute that is added to this one, if any.
  double factor = 1;
};

std::string absolute(const std::string& group, const std::string& name) {
  std::string path = (fs::path("/") / group / name).lexically_normal().string();
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

bool exists(const fs::path& file, const std::string& path) {
  return h5::object_kind(h5::open_input(file), path).has_value();
}

std::string with_step(std::string name, const std::string& step) {
  for (std::size_t at = 0; !step.empty() && (at = name.find("%T", at)) != std::string::npos;)
    name.replace(at, 2, step);
  return name;
}

/// Parses a step's number, in which _ may stand for the decimal point.
std::optional<double> step_number(std::string text) {
  std::ranges::replace(text, '_', '.');
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const bool is_number =
      !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0 && *end == '\0';
  return is_number ? std::optional(number) : std::nullopt;
}

/// An array of a VTK or XDMF file goes by its own name, with or without PointData/ or CellData/
/// before it. Returns the path of its dataset, or `path` if that is not such a name.
std::string array_path(const fs::path& file, const fs::path& path) {
  const h5::Id root = h5::open_input(file);
  const auto has = [&](const std::string& name) { return h5::object_kind(root, name).has_value(); };
  if (has(path)) return path;
  if (documents::is_document(file)) {
    if (const auto found = documents::path_in_view(file, path)) return *found;
  }
  const std::string name = path.relative_path();
  const std::string top = has("/VTKHDF") ? "/VTKHDF" : "";
  const std::string on_points = top + "/PointData" + path.string();
  const std::string on_cells = top + "/CellData" + path.string();
  if (has(on_points) && has(on_cells)) {
    refuse(
        "'{0}' has an array '{1}' on its points and one on its cells. Name PointData/{1} or "
        "CellData/{1}",
        file.string(), name);
  }
  for (const std::string& found : {on_points, on_cells, top + path.string()}) {
    if (has(found)) return found;
  }
  return path;
}

/// A dataset whose own name has a colon, a bracket or an @ in it is taken as written.
Target parse(const Scope& scope, std::string name) {
  Target target{.file = scope.file};
  std::string group = scope.group;
  const auto is_literal = [&] { return exists(target.file, absolute(group, name)); };
  name = with_step(name, scope.step);
  if (const std::size_t star = name.rfind('*'); star != std::string::npos && !is_literal()) {
    char* end = nullptr;
    const double factor = std::strtod(&name[star + 1], &end);
    if (*end == '\0' && std::isnormal(factor)) {
      target.factor = factor;
      name.resize(star);
    }
  }
  if (const std::size_t plus = name.find("+/", name.find('@'));
      plus != std::string::npos && !is_literal()) {
    target.addend = name.substr(plus + 1);
    name.resize(plus);
  }
  const std::size_t bracket = name.rfind("[c=");
  if (bracket != std::string::npos && name.ends_with(']') && !is_literal()) {
    target.channels = name.substr(bracket + 3, name.size() - bracket - 4);
    name.resize(bracket);
  }
  if (name.substr(0, name.find('[')).find(':') != std::string::npos && !is_literal()) {
    std::size_t colon = name.find(':');
    std::error_code ignored;
    for (std::size_t at = colon; at != std::string::npos; at = name.find(':', at + 1)) {
      if (fs::is_regular_file(name.substr(0, at), ignored)) colon = at;
    }
    target.file = name.substr(0, colon);
    name.erase(0, colon + 1);
    if (!exists(target.file, absolute(group, name))) group = "/";
  }
  if (const std::size_t at = name.rfind('@'); at != std::string::npos && !is_literal()) {
    target.attribute = name.substr(at + 1);
    name.resize(at);
  }
  target.path = absolute(group, name);
  for (const fs::path& other : scope.beside) {
    if (target.file == scope.file && !exists(scope.file, target.path) && exists(other, target.path))
      target.file = other;
  }
  target.path = array_path(target.file, target.path);
  return target;
}

std::vector<std::string> split_names(const Scope& scope, const std::string& names) {
  return exists(scope.file, absolute(scope.group, names)) ? std::vector{names} : split_list(names);
}

h5::Id open_dataset(const Target& target, std::string_view option) {
  const h5::Id file = h5::open_input(target.file);
  h5::Id dataset(H5Dopen2(file, target.path.c_str(), H5P_DEFAULT));
  if (dataset.valid() && target.attribute.empty()) return dataset;
  const std::string cause = h5::last_error();
  if (!h5::object_kind(file, target.path) &&
      H5Lexists(file, target.path.c_str(), H5P_DEFAULT) > 0) {
    h5::refuse_newer_format(cause, target.path);
    refuse("{}: '{}' in '{}' cannot be opened: {}. If it is a link, restore what it points to",
           option, target.path, target.file.string(), cause);
  }
  const h5::Id group(H5Gopen2(file, target.path.c_str(), H5P_DEFAULT));
  if (!h5::numeric_attribute(group, "value").empty()) {
    refuse("{}: '{}' is a constant component, with no stored values. Save it as a dataset", option,
           target.path);
  }
  refuse("{}: there is no dataset '{}{}' in '{}'. {}", option, target.path,
         target.attribute.empty() ? "" : "@" + target.attribute, target.file.string(),
         describe_contents(target.file));
}

void select_columns(SmallArray& array, const std::string& text, std::string_view option) {
  const Index width = array.shape.back();
  const std::vector<Index> columns =
      parse_indices(text, width, fmt::format("{}: the channel selection", option));
  std::vector<double> values;
  for (Index row = 0; row < std::ssize(array.values); row += width) {
    for (const Index column : columns) values.push_back(array.values[row + column]);
  }
  array.values = std::move(values);
  array.shape.back() = std::ssize(columns);
}

/// The longer of the last two axes whose extent is not 1.
std::optional<std::size_t> axis_of_rows(const std::vector<Index>& shape) {
  std::vector<std::size_t> axes;
  for (std::size_t a = shape.size(); a-- > 0 && axes.size() < 2;) {
    if (shape[a] != 1) axes.push_back(a);
  }
  if (axes.size() < 2) return std::nullopt;
  return shape[axes[0]] > shape[axes[1]] ? axes[0] : axes[1];
}

SmallArray read_attribute(const Target& target, std::string_view option) {
  const h5::Id object(H5Oopen(h5::open_input(target.file), target.path.c_str(), H5P_DEFAULT));
  SmallArray array{{.values = h5::numeric_attribute(object, target.attribute),
                    .name = target.path + '@' + target.attribute},
                   target.file};
  if (array.values.empty()) {
    refuse("{}: '{}' in '{}' has no numeric attribute '{}'. Check the name", option, target.path,
           target.file.string(), target.attribute);
  }
  h5::require_within_link_root(h5::file_of(object), target.file, target.path);
  const h5::Id attribute(H5Aopen(object, target.attribute.c_str(), H5P_DEFAULT));
  array.shape = h5::extents(h5::Id(H5Aget_space(attribute)));
  array.type = h5::number_type(h5::Id(H5Aget_type(attribute)));
  array.factor = target.factor;
  for (double& value : array.values) value *= target.factor;
  return array;
}

}  // namespace

std::string Scope::new_path(std::string name) const {
  if (!step.empty() && name.find("%T") == std::string::npos) name += "_%T";
  return (fs::path(group) / with_step(name, step)).lexically_normal();
}

std::string Scope::for_every_step(std::string path) const {
  const std::size_t at = step.empty() ? std::string::npos : path.rfind(step);
  return at == std::string::npos ? path : path.replace(at, step.size(), "%T");
}

std::vector<Place> locate(const Scope& scope, const std::string& names) {
  std::vector<Place> places;
  for (const std::string& name : split_names(scope, names)) {
    const Target target = parse(scope, name);
    places.push_back({target.file, target.attribute.empty()
                                       ? target.path
                                       : target.path + '@' + target.attribute});
  }
  return places;
}

std::vector<std::string> find_steps(const Scope& scope, const std::string& names) {
  if (names.find("%T") == std::string::npos) return {""};
  const auto [file, path] = locate(scope, names).front();
  const std::size_t mark = path.find("%T");
  if (mark == std::string::npos || exists(file, path)) return {""};
  const std::size_t start = path.rfind('/', mark) + 1;
  const std::string before = path.substr(start, mark - start);
  const std::string after = path.substr(mark + 2, path.find('/', mark) - mark - 2);
  const h5::Id parent(H5Gopen2(h5::open_input(file), path.substr(0, start).c_str(), H5P_DEFAULT));
  std::vector<std::string> steps;
  for (const std::string& child :
       parent.valid() ? h5::children(parent) : std::vector<std::string>()) {
    if (child.size() <= before.size() + after.size() || !child.starts_with(before) ||
        !child.ends_with(after))
      continue;
    const std::string step =
        child.substr(before.size(), child.size() - before.size() - after.size());
    if (step_number(step) && exists(file, with_step(path, step))) steps.push_back(step);
  }
  if (steps.empty())
    refuse("no number in place of %T makes '{}' a dataset of '{}'. {}", path, file.string(),
           describe_contents(file));
  std::ranges::sort(steps, {}, step_number);
  return steps;
}

std::vector<NamedArray> find_arrays(const Scope& scope, const std::string& names,
                                    std::string_view option) {
  std::vector<NamedArray> found;
  for (const std::string& name : split_names(scope, names)) {
    const Target target = parse(scope, name);
    if (target.factor != 1)
      refuse("{}: '{}' has a factor, which only coordinates and times take. Use --scale", option,
             name);
    documents::require_same_numbering(scope.file, target.file);
    found.push_back(
        {h5::inspect(open_dataset(target, option), target.file, target.path), target.channels});
    layouts::split_steps(found.back().array);
  }
  return found;
}

bool has_object(const fs::path& file, const std::string& path) { return exists(file, path); }

bool names_arrays(const Scope& scope, const std::string& names) {
  const std::string first = split_names(scope, names).front();
  // A colon may be part of the expression a ? b : c, rather than follow a file's name.
  if (first.find('?') != std::string::npos) return exists(scope.file, absolute(scope.group, first));
  const Target target = parse(scope, first);
  return target.file != scope.file ||
         h5::object_kind(h5::open_input(target.file), target.path) == H5I_DATASET;
}

SmallArray read_small_array(const Scope& scope, const std::string& name, std::string_view option,
                            Index most, Portion rows) {
  const Target target = parse(scope, name);
  if (!target.attribute.empty()) {
    SmallArray array = read_attribute(target, option);
    if (target.addend.empty()) return array;
    const double addend = read_small_array({target.file}, target.addend, option, 1).values[0];
    for (double& value : array.values) value += addend * target.factor;
    return array;
  }
  const h5::Id dataset = open_dataset(target, option);
  const StoredArray stored = h5::inspect(dataset, target.file, target.path);
  const Index size = H5Sget_simple_extent_npoints(h5::Id(H5Dget_space(dataset)));
  if (size / rows.parts > most || size <= 0) {
    refuse("{}: {} does not fit the field. Name a whole dataset of 1 to {} values", option,
           stored.label(), most);
  }
  h5::Box box{std::vector<Index>(stored.shape.size()), stored.shape};
  if (const std::optional<std::size_t> axis = axis_of_rows(stored.shape)) {
    box.start[*axis] = rows.of(stored.shape[*axis]).begin;
    box.count[*axis] = rows.of(stored.shape[*axis]).size();
  }
  SmallArray array{{h5::read_whole(dataset, stored, box), box.count, stored.type, name},
                   target.file,
                   target.path};
  h5::mark_missing(stored, array.values);
  for (double& value : array.values) value = stored.packing.apply(value) * target.factor;
  array.factor = target.factor;
  if (!target.channels.empty() && !array.shape.empty())
    select_columns(array, target.channels, option);
  return array;
}

TableOutline outline_table(const Scope& scope, const std::string& name, std::string_view option) {
  const Target target = parse(scope, name);
  if (!target.attribute.empty()) return {read_attribute(target, option).without_values()};
  const StoredArray stored = h5::inspect(open_dataset(target, option), target.file, target.path);
  const std::optional<std::size_t> axis = axis_of_rows(stored.shape);
  // A selection of channels takes from the last axis, so that must stay whole.
  const bool can_cut = axis && (target.channels.empty() || *axis + 1 < stored.shape.size());
  return {{{{}, stored.shape, stored.type, name}, target.file, target.path},
          can_cut ? stored.shape[*axis] : 0};
}

std::vector<std::string> list_contents(const fs::path& file) {
  return h5::list_datasets(h5::open_input(file));
}

std::string largest_dataset(const fs::path& file) {
  const h5::Id root = h5::open_input(file);
  std::pair<hssize_t, std::string> largest;
  for (const std::string& path : h5::links_of_kind(root, H5L_TYPE_HARD)) {
    const hssize_t size = H5Sget_simple_extent_npoints(
        h5::Id(H5Dget_space(h5::Id(H5Dopen2(root, path.c_str(), H5P_DEFAULT)))));
    if (size > largest.first) largest = {size, path.substr(1)};
  }
  return largest.second;
}

std::string describe_contents(const fs::path& file) {
  constexpr std::size_t most_shown = 20;
  std::vector<std::string> datasets = list_contents(file);
  if (datasets.empty()) return "The file holds no datasets";
  const std::size_t hidden = datasets.size() - std::min(datasets.size(), most_shown);
  datasets.resize(datasets.size() - hidden);
  return fmt::format("Choose among: {}{}", fmt::join(datasets, ", "),
                     hidden > 0 ? fmt::format(" and {} more", hidden) : "");
}

std::vector<fs::path> linked_files(const fs::path& file) { return h5::linked_files(file); }

std::vector<std::string> matching_groups(const fs::path& file, const std::string& pattern) {
  const h5::Id root = h5::open_input(file);
  std::vector<std::string> groups{"/"};
  for (const fs::path& level : fs::path(absolute("/", pattern)).relative_path()) {
    std::vector<std::string> deeper;
    for (const std::string& group : groups) {
      for (const std::string& child :
           h5::children(h5::Id(H5Gopen2(root, group.c_str(), H5P_DEFAULT)))) {
        const std::string path = absolute(group, child);
        if (fnmatch(level.c_str(), child.c_str(), 0) == 0 && path != "/divfree" &&
            h5::object_kind(root, path) == H5I_GROUP) {
          deeper.push_back(path);
        }
      }
    }
    groups = std::move(deeper);
  }
  if (groups.empty()) {
    refuse("--each '{}' matches no group in '{}'. {}", pattern, file.string(),
           describe_contents(file));
  }
  std::ranges::sort(groups, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return groups;
}

}  // namespace divfree
