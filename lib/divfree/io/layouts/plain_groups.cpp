// Any other file: fields with usual names, at the root, in one group, or in numbered groups.

#include <map>

#include "divfree/io/layouts/plain.hpp"
#include "divfree/io/layouts/usual_names.hpp"

namespace divfree::layouts {
namespace {

/// A family of groups or datasets, whose names differ only in a number at their end.
struct Family {
  std::string stem;
  Node first;
  /// Whether the numbers count times rather than samples.
  [[nodiscard]] bool is_series() const {
    if (is_one_of(stem, {"sample", "traj", "trajectory", "run", "case", "seed", "member", "sim"}))
      return false;
    return is_one_of(stem,
                     {"t", "time", "step", "timestep", "frame", "iter", "iteration", "snapshot"}) ||
           first.numbers("t").size() + first.numbers("time").size() == 1 ||
           (first / "t").size() + (first / "time").size() == 1;
  }
};

std::vector<Family> families(const Node& group) {
  std::map<std::string, Family> found;
  for (const std::string& name : group.names()) {
    std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    if (stem.ends_with('.')) stem.erase(stem.find_last_not_of("0123456789", stem.size() - 2) + 1);
    if (stem != name && !found.contains(stem)) found[stem] = {stem, group / name};
  }
  std::vector<Family> all;
  for (const auto& [stem, family] : found) all.push_back(family);
  return all;
}

std::vector<Node> field_in(const Source& source, const Node& group) {
  return find_quantity(source.arrays_in(group), source.asked.quantity);
}

std::string find_groups(const Source& source) {
  if (!source.asked.field.empty() || !field_in(source, source.group).empty()) return {};
  const std::vector<Family> numbered = families(source.root);
  const bool are_samples = numbered.size() == 1 && !numbered[0].is_series() &&
                           !field_in(source, numbered[0].first).empty();
  return are_samples ? numbered[0].stem + "[0-9]*" : "";
}

const Registration plain({.name = "usual names",
                          .order = 3,
                          .recognises = [](const Source& /*source*/) { return true; },
                          .find_field = find_plain_field,
                          .describe = [](const Source& source,
                                         ReadOptions& said) { describe_plain(source, said); },
                          .find_groups = find_groups});

}  // namespace

std::string find_plain_field(const Source& source) {
  if (std::string names = source.names_of(field_in(source, source.group)); !names.empty())
    return names;
  std::vector<std::string> choices;
  const std::vector<Family> numbered = families(source.group);
  for (const Family& family : numbered) {
    std::vector<std::string> names;
    for (const Node& part : field_in(source, family.first))
      names.push_back(family.stem + "%T/" + part.name());
    if (family.first.is_dataset() && source.asked.quantity == Quantity::flow &&
        is_one_of(family.stem, {"velocity", "pred", "prediction"}))
      choices.push_back(family.stem + "%T");
    if (!names.empty() && family.is_series()) choices.push_back(listed(names));
  }
  for (const Node& child : numbered.empty() ? source.group.children() : std::vector<Node>()) {
    if (const std::vector<Node> parts = field_in(source, child); !parts.empty())
      choices.push_back(source.names_of(parts));
  }
  return choices.size() == 1 ? choices[0] : "";
}

}  // namespace divfree::layouts
