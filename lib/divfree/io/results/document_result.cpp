#include "divfree/io/results/document_result.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "divfree/base/session.hpp"
#include "divfree/io/documents/view.hpp"
#include "divfree/io/documents/vtk_step.hpp"
#include "divfree/io/results/record.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;
using namespace documents;

/// The document's array that a field replaces, or else a new one. That lies on the nodes or the
/// cells, whichever it has as many rows as, and beside the input's field if it fits both.
WrittenArray array_for(const ResultPlan& plan, const ResultField& field) {
  const StoredArray& stored = field.stored.arrays[0];
  const MeshOutline& mesh = contents_of(plan.input).mesh;
  const auto model = plan.models.find(stored.path);
  const Array* like =
      array_at(plan.input, model == plan.models.end() ? stored.path : model->second.path);
  WrittenArray array{like == nullptr ? Array() : *like, !field.source, {}};
  array.type = stored.type;
  if (array.is_new) {
    array.name = stored.path.substr(1);
    array.components = stored.extent('c');
    if (mesh.nodes != mesh.cells)
      array.centre = stored.extent('p') == mesh.nodes ? Centre::node : Centre::cell;
  }
  std::string axes = array.varies ? "tp" : "p";
  if (array.components > 1) axes += 'c';
  if (like == nullptr || stored.axes != axes || stored.extent('p') != mesh.rows(array.centre)) {
    refuse(
        "{} is no array on the points or cells of '{}', so a copy of that file cannot hold it. "
        "Read the file's own arrays without --axes, or convert it to HDF5",
        stored.label(), plan.input.string());
  }
  return array;
}

Range kept_steps(const ResultPlan& plan) {
  return array_for(plan, plan.fields[0]).varies ? plan.steps
                                                : Range{0, contents_of(plan.input).steps};
}

std::vector<double> read_frame(const StoredArray& stored, Index frame) {
  h5::Box box{std::vector<Index>(stored.shape.size()), stored.shape};
  if (stored.axes.starts_with('t')) {
    box.start[0] = frame;
    box.count[0] = 1;
  }
  std::vector<double> values(box.size());
  h5::read_box(h5::open(stored), stored, box, values);
  return values;
}

/// ParaView takes only an array of three components for a vector.
std::vector<double> with_third_component(const std::vector<double>& pairs, int third) {
  std::vector<double> triples;
  for (std::size_t k = 0; k < pairs.size(); k += 2) {
    for (int c = 0; c < 3; ++c)
      triples.push_back(c == third ? 0 : pairs[k + (c > third ? c - 1 : c)]);
  }
  return triples;
}

/// The files in `folder` that an earlier result of this name lists. It may have had more steps or
/// pieces than the new one.
std::vector<fs::path> earlier_parts(const fs::path& output, const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    for (const VtkStep& step : list_steps(output)) {
      for (const VtkStep::Part& part : step.parts) {
        files.push_back(part.file);
        files.insert(files.end(), part.pieces.begin(), part.pieces.end());
      }
    }
  } catch (const Error&) {
    return {};  // It is damaged, so nothing is known to belong to it.
  }
  std::erase_if(files, [&](const fs::path& file) { return file.parent_path() != folder; });
  return files;
}

Record record_for(const ResultPlan& plan) {
  Record record = plan.record;
  // The document says what its axes are, and one step of a series has fewer than the series.
  std::erase_if(record, [](const auto& entry) {
    return entry.first == "axes" || entry.first.ends_with(".axes");
  });
  record["format_version"] = std::to_string(record_format);
  record["version"] = version();
  return record;
}

}  // namespace

DocumentResult::DocumentResult(const Comm& world, const ResultPlan& plan, PendingOutputs& outputs) {
  std::vector<fs::path> parts;
  world.fail_together([&] {
    for (const ResultField& field : plan.fields) array_for(plan, field);
    const std::shared_ptr<Document> document = document_of(plan.input);
    parts = in_file(plan.input, [&] { return document->parts_of(plan.output, kept_steps(plan)); });
  });
  for (const fs::path& part : parts) partials_[part] = outputs.add_file(part, plan.overwrite);
  if (parts.empty() || parts[0].parent_path() == plan.output.parent_path()) return;
  const fs::path folder = parts[0].parent_path();
  outputs.make_folder(folder);
  world.on_root([&] {
    if (!plan.overwrite || !is_document(plan.output)) return;
    for (const fs::path& file : earlier_parts(plan.output, folder)) outputs.add_obsolete(file);
  });
}

std::vector<fs::path> DocumentResult::parts() const {
  const auto names = std::views::keys(partials_);
  return {names.begin(), names.end()};
}

void DocumentResult::write(const Comm& comm, const ResultPlan& plan, const fs::path& scratch,
                           const fs::path& partial) const {
  comm.fail_together([&] {
    Changes changes{plan.output, kept_steps(plan), {}, record_for(plan), partials_};
    changes.partials[plan.output] = partial;
    for (const ResultField& field : plan.fields) {
      WrittenArray& array = changes.arrays.emplace_back(array_for(plan, field));
      const bool is_padded = array.is_new && array.components == 2;
      if (is_padded) array.components = 3;
      StoredArray stored = field.stored.arrays[0];
      stored.file = scratch;
      array.values = [&plan, stored, is_padded](Index step) {
        const std::vector<double> values = read_frame(stored, step - plan.steps.begin);
        return is_padded ? with_third_component(values, plan.third_direction) : values;
      };
    }
    const std::shared_ptr<Document> document = document_of(plan.input);
    in_file(plan.input, [&] { document->write(changes, comm.rank(), comm.size()); });
  });
}

}  // namespace divfree
