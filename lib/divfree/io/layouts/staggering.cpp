#include "divfree/io/layouts/staggering.hpp"

#include <set>

#include "divfree/io/layouts/dimensions.hpp"
#include "divfree/io/text.hpp"

namespace divfree::layouts {

void find_faces(const Source& source, const std::string& letters, std::vector<Node>& coordinates,
                ReadOptions& said) {
  const std::vector<Node>& parts = source.vector;
  if (parts.size() < std::max<std::size_t>(letters.size(), 2)) return;
  std::set<std::string> kinds;
  for (std::size_t c = 0; c < letters.size(); ++c) {
    const std::size_t own = parts.size() == 3 ? letters[c] - 'x' : c;
    const std::size_t next = (c + 1) % letters.size();
    const Dimension faces = along(source, parts[own], letters[c]);
    const Dimension cells =
        along(source, parts[parts.size() == 3 ? letters[next] - 'x' : next], letters[c]);
    const std::vector<double> edges = faces.coordinates.line();
    const std::vector<double> centres = cells.coordinates.line();
    if (edges.empty() || centres.empty() ? faces.scale == cells.scale : edges == centres) {
      kinds.insert("none");
    } else if (faces.scale.size() == cells.scale.size() + 1) {
      kinds.insert("both");
      coordinates[c] = faces.coordinates ? faces.coordinates : cells.coordinates;
    } else {
      kinds.insert(edges.empty() || edges.size() != centres.size()       ? "unknown"
                   : std::ranges::min(edges) < std::ranges::min(centres) ? "low"
                                                                         : "high");
      coordinates[c] = cells.coordinates;
    }
  }
  if (kinds == std::set<std::string>{"none"} || source.asked.geometry.location) return;
  kinds.erase("both");
  if (kinds.size() > 1 || kinds.contains("none") || kinds.contains("unknown")) {
    refuse(
        "the components {} lie on different points, and not plainly on the n or n + 1 faces of n "
        "cells. "
        "If they do, pass --location faces and --faces low or high",
        source.names_of(parts));
  }
  said.geometry.location = Location::faces;
  if (!kinds.empty()) said.geometry.faces = kinds.contains("low") ? Faces::low : Faces::high;
}

double orientation(const Source& source, const Node& coordinate) {
  const auto points_down = [](const Node& node) {
    return lower_case(node.text("positive")) == "down" ||
           node.text("standard_name").find("downward") != std::string::npos;
  };
  return points_down(coordinate) && source.has_vector() && !points_down(source.vector.back()) ? -1
                                                                                              : 1;
}

}  // namespace divfree::layouts
