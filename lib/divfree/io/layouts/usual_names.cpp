#include "divfree/io/layouts/usual_names.hpp"

namespace divfree::layouts {

Node find_named(const std::vector<Node>& nodes, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const Node& node : nodes) {
      if (plain_name(node.name()) == name) return node;
    }
  }
  return {};
}

std::string component_letters(const std::vector<Node>& components) {
  const std::string last = plain_name(components.back().name());
  return components.size() == 2 &&
                 (last.starts_with('w') || last.starts_with('z') || last.ends_with('z'))
             ? "xz"
             : "xyz";
}

std::vector<Node> find_quantity(const std::vector<Node>& nodes, Quantity quantity) {
  std::vector<Node> found;
  for (const std::size_t place : find_quantity(variables_of(nodes), quantity))
    found.push_back(nodes[place]);
  return found;
}

}  // namespace divfree::layouts
