// The result of a VTK document. Each file is a copy of the input's, with some arrays changed.

#include <cmath>
#include <set>

#include "divfree/io/documents/vtk_document.hpp"
#include "divfree/io/documents/xml.hpp"

namespace divfree::documents {
namespace {

namespace fs = std::filesystem;

/// The names of a step's files in the result, where it is the step `number`. Those of fixed.pvd are
/// fixed/fixed_0.vtu and so on, and the pieces of a .pvtu file get a further number.
std::vector<VtkStep::Part> result_parts(const VtkStep& step, Index number, const fs::path& output) {
  std::vector<VtkStep::Part> parts = step.parts;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    VtkStep::Part& part = parts[k];
    const bool is_list = has_extension(part.file, ".pvtu");
    std::string stem = output.parent_path() / output.stem() / output.stem();
    if (part.file == step.document) {
      part.file = output;
    } else {
      stem += parts.size() > 1 ? fmt::format("_{}_{}", number, k) : fmt::format("_{}", number);
      part.file = stem + (is_list ? ".pvtu" : ".vtu");
    }
    for (std::size_t p = 0; p < part.pieces.size(); ++p)
      part.pieces[p] = is_list ? fs::path(fmt::format("{}_{}.vtu", stem, p)) : part.file;
  }
  return parts;
}

std::string name_from(const fs::path& list, const fs::path& file) {
  return file.lexically_relative(list.parent_path());
}

/// Finds or makes the element of an array in a Piece. With the prefix P, it is the declaration in a
/// .pvtu file.
pugi::xml_node element_for(const WrittenArray& array, pugi::xml_node parent,
                           const std::string& prefix) {
  for (const Centre centre : {Centre::node, Centre::cell}) {
    pugi::xml_node data = parent.child((prefix + group_of(centre)).c_str());
    if (array.is_new) data.remove_child(find_array(data, array.name));
  }
  const std::string group = prefix + group_of(array.centre);
  pugi::xml_node data = parent.child(group.c_str());
  if (data.empty()) data = parent.prepend_child(group.c_str());
  pugi::xml_node element = find_array(data, array.name);
  if (!element.empty()) return element;
  element = data.append_child((prefix + "DataArray").c_str());
  set_attribute(element, "Name", array.name);
  if (array.components > 1)
    set_attribute(element, "NumberOfComponents", std::to_string(array.components));
  return element;
}

/// Rows that are no part of the mesh, such as those of boundary cells, keep their values, and are
/// NaN in a new array.
void store_array(const WrittenArray& array, const std::vector<double>& joined,
                 const PieceRows& rows, VtkFile& file, pugi::xml_node piece) {
  const pugi::xml_node element = element_for(array, piece, "");
  const Index width = array.components;
  const Index count = rows.count * width;
  const bool has_values = count > 0 && !element.attribute("type").empty();
  std::vector<double> values =
      has_values ? file.values(element, count) : std::vector(count, std::nan(""));
  for (const PieceRows::Run& run : rows.runs)
    std::copy_n(joined.data() + run.place * width, run.length * width,
                values.data() + run.row * width);
  file.store(element, array.type, values);
}

/// Each piece has the record, so that it can be the input of another run by itself.
std::string record_of(const fs::path& piece, const Changes& changes) {
  auto record = changes.record;
  record["folder"] = fs::proximate(fs::current_path(), fs::absolute(piece).parent_path());
  return record_to_json(record);
}

void write_piece_list(const VtkStep::Part& input, const VtkStep::Part& output,
                      const Changes& changes) {
  VtkFile list(input.file, "PUnstructuredGrid");
  auto file = output.pieces.begin();
  for (const pugi::xml_node piece : list.body().children("Piece"))
    set_attribute(piece, "Source", name_from(output.file, *file++));
  for (const WrittenArray& array : changes.arrays)
    set_attribute(element_for(array, list.body(), "P"), "type", vtk_type_name(array.type));
  list.store_text(record_array, record_of(output.file, changes));
  list.save(changes.partials.at(output.file));
}

void write_step(const VtkStep& step, Index number, const Joining& joining, const Changes& changes) {
  std::vector<std::vector<double>> values;
  for (const WrittenArray& array : changes.arrays) values.push_back(array.values(number));
  const std::vector<VtkStep::Part> outputs =
      result_parts(step, number - changes.steps.begin, changes.output);
  std::size_t piece_number = 0;
  const auto write_file = [&](const fs::path& input, const fs::path& output) {
    VtkFile file(input, "UnstructuredGrid");
    for (const pugi::xml_node piece : file.body().children("Piece")) {
      for (std::size_t a = 0; a < values.size(); ++a) {
        const WrittenArray& array = changes.arrays[a];
        store_array(array, values[a], joining.rows(array.centre).of_piece.at(piece_number), file,
                    piece);
      }
      ++piece_number;
    }
    file.store_text(record_array, record_of(output, changes));
    file.save(changes.partials.at(output));
  };
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const VtkStep::Part& part = step.parts[k];
    for (std::size_t p = 0; p < part.pieces.size(); ++p)
      step.within(part.pieces[p], [&] { write_file(part.pieces[p], outputs[k].pieces[p]); });
    if (has_extension(part.file, ".pvtu")) write_piece_list(part, outputs[k], changes);
  }
}

void write_series(const std::vector<VtkStep>& steps, const Changes& changes) {
  VtkFile list(steps[0].document, "Collection");
  const auto children = list.body().children("DataSet");
  const std::vector<pugi::xml_node> entries(children.begin(), children.end());
  for (Index k = 0; k < std::ssize(steps); ++k) {
    for (const auto& part : result_parts(steps[k], k - changes.steps.begin, changes.output)) {
      if (changes.steps.contains(k)) {
        set_attribute(entries.at(part.entry), "file", name_from(changes.output, part.file));
      } else {
        list.body().remove_child(entries.at(part.entry));
      }
    }
  }
  list.save(changes.partials.at(changes.output));
}

}  // namespace

std::vector<fs::path> VtkDocument::parts_of(const fs::path& output, Range steps) {
  std::set<fs::path> files;
  for (Index k = steps.begin; k < steps.end; ++k) {
    for (const VtkStep::Part& part : result_parts(steps_[k], k - steps.begin, output)) {
      files.insert(part.file);
      files.insert(part.pieces.begin(), part.pieces.end());
    }
  }
  files.erase(output);
  return {files.begin(), files.end()};
}

void VtkDocument::write(const Changes& changes, int writer, int writers) {
  for (Index k = changes.steps.begin + writer; k < changes.steps.end; k += writers)
    write_step(steps_[k], k, joining(), changes);
  if (writer == 0 && has_extension(steps_[0].document, ".pvd")) write_series(steps_, changes);
}

}  // namespace divfree::documents
