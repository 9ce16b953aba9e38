// mesh_portions FILE PARTS          prints each portion of a mesh as a line of JSON, or its
// refusal. mesh_portions FILE PARTS NUMBER   prints the peak memory, in kB, that reading one
// portion adds. mesh_portions FILE                prints that for the survey of a document.

#include <fstream>
#include <string>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/io/documents/view.hpp"
#include "divfree/io/mesh/mesh_file.hpp"

namespace {

using namespace divfree;

long peak_kilobytes() {
  std::ifstream status("/proc/self/status");
  long kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes;
}

void print(const Mesh& mesh) {
  std::vector<std::string> cells;
  for (Index k = 0; k < mesh.cell_count(); ++k) {
    const auto type = static_cast<int>(mesh.types[k]);
    cells.push_back(mesh.types[k] == CellType::polyhedron
                        ? fmt::format("[{}, {}]", type, mesh.polyhedron_faces(k))
                        : fmt::format("[{}, [{}]]", type, fmt::join(mesh.cell(k), ", ")));
  }
  std::vector<std::string> tags;
  for (const MeshTag& tag : mesh.tags)
    tags.push_back(fmt::format(R"("{}": {})", tag.names.back(), tag.faces));
  fmt::print(R"({{"dimension": {}, "points": {}, "cells": [{}], "tags": {{{}}}}})", mesh.dimension,
             mesh.points, fmt::join(cells, ", "), fmt::join(tags, ", "));
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::vector<std::string> words(argv + 1, argv + argc);
  const int parts = words.size() > 1 ? std::stoi(words[1]) : 0;
  if (words.size() != 2) {
    const long before = peak_kilobytes();
    if (parts == 0) {
      static_cast<void>(documents::contents_of(words.at(0)));
    } else {
      static_cast<void>(read_mesh_file(words[0], {}, {std::stoi(words[2]), parts}));
    }
    fmt::print("{}\n", peak_kilobytes() - before);
    return 0;
  }
  for (int number = 0; number < parts; ++number) {
    try {
      print(read_mesh_file(words[0], {}, {number, parts}).mesh);
    } catch (const Error& error) {
      fmt::print("{}", error.what());
    }
    fmt::print("\n");
  }
}
