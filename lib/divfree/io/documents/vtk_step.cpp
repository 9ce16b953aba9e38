#include "divfree/io/documents/vtk_step.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "divfree/io/documents/document.hpp"
#include "divfree/io/documents/text_numbers.hpp"
#include "divfree/io/hdf5/link_root.hpp"
#include "divfree/io/text.hpp"

namespace divfree::documents {
namespace {

namespace fs = std::filesystem;

/// Finds the file that an element of `list` names.
fs::path named_file(const fs::path& list, pugi::xml_node element, const char* attribute,
                    const fs::path& document) {
  fs::path file = list.parent_path() / element.attribute(attribute).value();
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) {
    refuse("a {} names '{}', and there is no such file. Restore it", element.name(), file.string());
  }
  h5::require_within_link_root(file, document, fmt::format("a {}", element.name()));
  return file;
}

void add_part(VtkStep& step, const fs::path& file, std::size_t entry) {
  VtkStep::Part& part = step.parts.emplace_back(VtkStep::Part{file, {}, entry});
  if (has_extension(file, ".vtu")) {
    part.pieces = {file};
    return;
  }
  if (!has_extension(file, ".pvtu")) {
    refuse(
        "the series lists '{}', and only .vtu and .pvtu files are read. Save the steps as "
        "unstructured grids, or run `python -m divfree convert {}`",
        file.string(), shell_word(step.document));
  }
  step.within(file, [&] {
    const VtkFile list(file, "PUnstructuredGrid");
    for (const pugi::xml_node piece : list.body().children("Piece"))
      part.pieces.push_back(named_file(file, piece, "Source", step.document));
    if (part.pieces.empty()) refuse("there is no Piece. Copy or save the file again");
  });
}

std::optional<double> time_of(pugi::xml_node entry) {
  const std::vector<double> time =
      parse_text_numbers(entry.attribute("timestep").value(), "a timestep");
  if (time.empty()) return std::nullopt;
  if (time.size() > 1 || !std::isfinite(time[0]))
    refuse("the timestep '{}' is not a time. Correct it", entry.attribute("timestep").value());
  return time[0];
}

std::vector<VtkStep> list_series(const fs::path& document) {
  const VtkFile list(document, "Collection");
  std::map<std::optional<double>, VtkStep> by_time;
  std::set<std::pair<std::optional<double>, std::string>> seen;
  std::size_t number = 0;
  for (const pugi::xml_node entry : list.body().children("DataSet")) {
    const std::optional<double> time = time_of(entry);
    // A solver that was restarted may list a time again, and those files are no parts of one mesh.
    const std::string part =
        fmt::format("{} {}", entry.attribute("group").value(), entry.attribute("part").value());
    if (!seen.emplace(time, part).second) {
      refuse(
          "'{}' has the same timestep and part as an earlier DataSet. Remove one, or give each its "
          "own timestep or part",
          entry.attribute("file").value());
    }
    VtkStep& step = by_time.try_emplace(time, VtkStep{document, time, {}}).first->second;
    add_part(step, named_file(document, entry, "file", document), number++);
  }
  if (by_time.empty()) refuse("there is no DataSet. Copy or save the file again");
  if (by_time.size() > 1 && by_time.contains(std::nullopt))
    refuse("only some of the DataSets have a timestep. Give one to each");
  std::vector<VtkStep> steps;
  for (auto& [time, step] : by_time) steps.push_back(std::move(step));
  return steps;
}

}  // namespace

bool has_extension(const fs::path& file, std::string_view extension) {
  return lower_case(file.extension()) == extension;
}

std::vector<VtkStep> list_steps(const fs::path& document) {
  if (has_extension(document, ".pvd")) return list_series(document);
  VtkStep step{.document = document};
  add_part(step, document, 0);
  return {step};
}

void VtkStep::within(const fs::path& file, const std::function<void()>& work) const {
  if (file == document) {
    work();
  } else {
    in_file(file, work);
  }
}

void VtkStep::for_each_piece(const PieceWork& work) const {
  std::size_t number = 0;
  for (const Part& part : parts) {
    for (const fs::path& path : part.pieces) {
      within(path, [&] {
        const VtkFile file(path, "UnstructuredGrid");
        if (!file.body().attribute("TimeValues").empty()) {
          refuse(
              "the arrays of several times share one file, which is not handled. Save a file for "
              "each step, with a .pvd file that lists them");
        }
        for (const pugi::xml_node piece : file.body().children("Piece"))
          work(file, piece, number++);
      });
    }
  }
}

std::vector<VtuPiece> VtkStep::read_pieces() const {
  std::vector<VtuPiece> pieces;
  for_each_piece([&](const VtkFile& file, pugi::xml_node piece, std::size_t /*number*/) {
    pieces.push_back(read_piece(file, piece));
  });
  return pieces;
}

std::optional<std::vector<double>> VtkStep::gather(const std::string& name, Centre centre,
                                                   const JoinedRows& rows) const {
  std::vector<double> joined;
  std::vector<int> sources(rows.places);
  bool is_missing = false;
  Index width = 0;
  for_each_piece([&](const VtkFile& file, pugi::xml_node piece, std::size_t number) {
    const PieceRows& own = rows.of_piece.at(number);
    if (std::ranges::none_of(own.runs, &PieceRows::Run::is_source)) return;
    const pugi::xml_node array = find_array(piece.child(group_of(centre)), name);
    is_missing = is_missing || array.empty();
    if (is_missing) return;
    if (width == 0) width = components_of(array);
    NumberStream values = file.numbers(array, own.count * width);
    joined.resize(rows.places * width);
    const bool has_mean = number_type_of(array) != NumberType::integer;
    for (const auto& [row, first, length, is_source] : own.runs) {
      if (!is_source) continue;
      values.skip(values.left() - (own.count - row) * width);
      for (Index place = first; place < first + length; ++place) {
        const int count = ++sources[place];
        for (double& mean : std::span(joined).subspan(place * width, width)) {
          const double value = values.next();
          // This form of the mean leaves equal values exactly as they are.
          if (count == 1 || has_mean) mean += (value - mean) / count;
        }
      }
    }
    values.skip(values.left());
  });
  return is_missing || width == 0 ? std::nullopt : std::optional(std::move(joined));
}

}  // namespace divfree::documents
