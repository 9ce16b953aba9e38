#include "divfree/io/other_arrays.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "divfree/io/layouts/step_members.hpp"
#include "divfree/io/mesh/named_sides.hpp"
#include "divfree/io/xml_text.hpp"

namespace divfree {
namespace {

using layouts::Node;

/// A file may have a group or a dataset for each of 10⁵ samples, and each look at one takes time.
constexpr std::size_t most_members = 500;
/// A tensor has so many. A longer axis is no axis of channels.
constexpr Index most_channels = 9;

bool is_digit(unsigned char c) { return std::isdigit(c) != 0; }

std::string without_digits(std::string name) {
  std::erase_if(name, is_digit);
  return name;
}

bool is_vtk_group(const Node& group) {
  return group.name() == "PointData" || group.name() == "CellData";
}

bool has_step(const std::string& name, const Scope& scope) {
  return !scope.step.empty() && name.find(scope.step) != std::string::npos;
}

/// Takes the number of this step out of the name of a dataset in a series such as p_0, p_1, ...
/// Returns nothing for the name of another step.
std::string without_step(std::string name, const std::string& step) {
  const std::size_t at = name.rfind(step);
  if (at == std::string::npos) return without_digits(name) == name ? name : "";
  name.erase(at, step.size());
  if ((at > 0 && is_digit(name[at - 1])) || is_digit(name[at])) return "";
  if (name.ends_with('_')) name.pop_back();
  return name;
}

struct Candidate {
  Node dataset;
  std::string name;
};

/// A group that may hold other quantities of the same sample, and the start of their names.
struct NearGroup {
  Node group;
  std::string prefix;
};

/// The field's own group comes first.
std::vector<NearGroup> groups_near(const Node& field, const Scope& scope) {
  const Node home = field.parent();
  std::vector<NearGroup> groups{{home, ""}};
  const bool is_top = home.path() == scope.group || home.path() == "/";
  const Node above = is_top ? home : home.parent();
  const bool is_vtkhdf = above.path() == "/VTKHDF";  // Its other members are the mesh.
  if (!is_top && !is_vtkhdf) groups.push_back({above, ""});
  const std::vector<std::string> names = layouts::names_at_step(above, scope.step);
  for (std::size_t k = 0; k < std::min(names.size(), most_members); ++k) {
    const Node group = above / names[k];
    if (!group.is_group() || group == home || group.path() == "/divfree") continue;
    const bool is_other_sample =
        without_digits(names[k]) == without_digits(home.name()) && group / field.name();
    if (is_vtk_group(group)) {
      groups.push_back({group, ""});
    } else if (!is_top && !is_vtkhdf && !is_other_sample) {
      groups.push_back({group, names[k] + '_'});
    }
  }
  return groups;
}

std::vector<Candidate> list_candidates(const FieldSpec& spec) {
  std::set<std::string> used;
  for (const StoredArray& array : spec.field.arrays) used.insert(array.path);
  if (spec.spare_component) used.insert(spec.spare_component->arrays[0].path);
  for (const SmallArray& array : spec.coordinate_arrays) used.insert(array.path);
  used.insert(spec.time_array.path);

  const Node field = Node::open(spec.field.arrays[0].file, spec.field.arrays[0].path);
  const std::string& step = spec.scope.step;
  const bool names_have_steps = has_step(field.name(), spec.scope);
  std::vector<Candidate> found;
  for (const auto& [group, prefix] : groups_near(field, spec.scope)) {
    for (const std::string& member : layouts::names_at_step(group, step)) {
      const std::string name = names_have_steps ? without_step(member, step) : member;
      if (name.empty() || is_side_array(name) || found.size() == most_members) continue;
      const Node dataset = group / member;
      if (dataset.has_numbers() && !used.contains(dataset.path()))
        found.push_back({dataset, prefix + name});
    }
  }
  return found;
}

/// The field as the model of arrays that are shown as they are stored.
FieldSpec as_model(FieldSpec spec) {
  spec.field.columns = nullptr;
  for (Scaling& scaling : spec.channel_scalings) {
    if (std::isnan(scaling.apply(1))) scaling = {};
  }
  return spec;
}

/// The same for arrays on a mesh's cells, if the field is on its nodes, and the other way round.
FieldSpec moved(FieldSpec model, bool to_cells) {
  const MeshHandle& mesh = *model.geometry.mesh;
  for (StoredArray& array : model.field.arrays)
    array.shape[array.axes.find('p')] = (to_cells ? mesh.cell_shape : mesh.node_shape)[0];
  return model;
}

std::optional<StoredField> scalar_that_fits(const FieldSpec& model, const std::string& name) {
  try {
    return describe_scalar(model, name, "--vtk");
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The NAME of a dataset in the same file as `like`.
std::string name_beside(const StoredArray& like, const std::string& path, const Scope& scope) {
  return like.file == scope.file ? path : like.file.string() + ':' + path;
}

std::optional<StoredField> array_that_fits(const FieldSpec& model, const std::string& path) {
  const std::string name = name_beside(model.field.arrays[0], path, model.scope);
  if (auto scalar = scalar_that_fits(model, name)) return scalar;
  std::optional<StoredField> field = scalar_that_fits(model, name + "[c=0]");
  if (!field || field->arrays[0].extent('c') > most_channels) return std::nullopt;
  for (Index c = 1; c < field->arrays[0].extent('c'); ++c) {
    field->components.push_back(
        describe_scalar(model, fmt::format("{}[c={}]", name, c), "--vtk").components[0]);
  }
  return field;
}

void add_other_channels(const FieldSpec& model, bool on_cells, std::vector<OtherArray>& found) {
  for (const StoredArray& array : model.field.arrays) {
    const auto has_channel = [&](const StoredField& field, Index channel) {
      return std::ranges::any_of(field.components, [&](const StoredComponent& component) {
        return field.arrays[component.array].path == array.path && component.channel == channel;
      });
    };
    std::string name = std::filesystem::path(array.path).filename();
    if (has_step(name, model.scope)) name = without_step(name, model.scope.step);
    for (Index c = 0; c < std::min<Index>(array.extent('c'), most_members); ++c) {
      if (has_channel(model.field, c) ||
          (model.spare_component && has_channel(*model.spare_component, c)))
        continue;
      if (auto channel = scalar_that_fits(
              model, fmt::format("{}[c={}]", name_beside(array, array.path, model.scope), c)))
        found.push_back({fmt::format("{}_c{}", name, c), std::move(*channel), on_cells});
    }
  }
}

}  // namespace

std::vector<OtherArray> find_other_arrays(const FieldSpec& spec, std::vector<std::string> taken) {
  const FieldSpec model = as_model(spec);
  const bool on_cells = spec.geometry.grid.location != Location::nodes;
  std::optional<FieldSpec> opposite;
  if (spec.geometry.mesh && spec.field.space == "p") opposite = moved(model, !on_cells);

  std::vector<OtherArray> found;
  add_other_channels(model, on_cells, found);
  for (const auto& [dataset, name] : list_candidates(spec)) {
    // A mesh may have as many cells as nodes, so VTK's word on an array goes first.
    const std::string group =
        dataset.has("group") ? dataset.text("group") : dataset.parent().name();
    const bool is_opposite = group == (on_cells ? "PointData" : "CellData");
    if (auto beside = is_opposite ? std::nullopt : array_that_fits(model, dataset.path())) {
      found.push_back({name, std::move(*beside), on_cells});
    } else if (auto other = opposite ? array_that_fits(*opposite, dataset.path()) : std::nullopt) {
      found.push_back({name, std::move(*other), !on_cells});
    }
  }
  std::ranges::transform(taken, taken.begin(), vtk_array_name);
  for (OtherArray& array : found) {
    array.name = vtk_array_name(array.name);
    while (std::ranges::count(taken, array.name) > 0) array.name.insert(0, "input_");
    taken.push_back(array.name);
  }
  return found;
}

}  // namespace divfree
