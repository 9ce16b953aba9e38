#include "divfree/io/layouts/sgrid.hpp"

#include <algorithm>
#include <sstream>

namespace divfree::layouts {
namespace {

/// One entry of a list such as "xi_u: xi_psi eta_u: eta_psi (padding: both)".
struct Entry {
  std::string dimension, nodes, padding;
  char letter = 0;
};

/// The entries of all the lists of the grid that the field names. Each list is in x, y, z order.
std::vector<Entry> read_entries(const Source& source) {
  const Node grid = source.field[0].parent() / source.field[0].text("grid");
  std::vector<Entry> entries;
  if (grid.text("cf_role") != "grid_topology") return entries;
  for (const std::string& attribute : grid.attribute_names()) {
    if (!attribute.ends_with("_dimensions") || attribute == "node_dimensions") continue;
    std::string text = grid.text(attribute);
    std::ranges::replace_if(
        text, [](char c) { return c == ':' || c == '(' || c == ')'; }, ' ');
    std::istringstream words(text);
    char letter = attribute == "vertical_dimensions" ? 'z' : 'x';
    for (std::string first, second; words >> first >> second;) {
      if (first != "padding") {
        if (letter <= 'z') entries.push_back({first, second, "", letter++});
      } else if (!entries.empty()) {
        entries.back().padding = second;
      }
    }
  }
  return entries;
}

}  // namespace

std::string sgrid_padding(const Source& source, const Node& dimension) {
  for (const Entry& entry : read_entries(source)) {
    if (entry.dimension == dimension.name() && !entry.padding.empty()) return entry.padding;
  }
  return {};
}

char sgrid_letter(const Source& source, const Node& dimension) {
  for (const Entry& entry : read_entries(source)) {
    if (entry.dimension == dimension.name() || entry.nodes == dimension.name()) return entry.letter;
  }
  return 0;
}

}  // namespace divfree::layouts
