#include "divfree/run/outputs.hpp"

#include "divfree/base/error.hpp"
#include "divfree/run/recorded.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> all_inputs(const CommonOptions& options, const std::vector<Case>& cases,
                                 std::vector<fs::path> files) {
  files.insert(files.end(), options.inputs.begin(), options.inputs.end());
  for (const fs::path& input : options.inputs) {
    if (options.overwrite) std::ranges::copy(linked_files(input), std::back_inserter(files));
  }
  for (const Case& one : cases) {
    add_files(files, one.spec.field);
    for (const auto& region : {one.spec.mask, one.spec.solid}) {
      if (region) add_files(files, region->values);
    }
    for (const SmallArray& array : one.spec.coordinate_arrays) files.push_back(array.file);
    files.push_back(one.spec.time_array.file);
  }
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

/// The selected frames of a mask or solid.
Excerpt region_excerpt(const Case& one, const StoredArray& array) {
  Excerpt part{array.path, std::vector<Index>(array.shape.size()), array.shape};
  for (std::size_t a = 0; a < array.shape.size(); ++a) {
    const char axis = array.axes[a];
    if (array.shape[a] == 1 || (axis != 'n' && axis != 't')) continue;
    const Range range = axis == 'n' ? one.selected.samples : one.selected.times;
    part.start[a] = range.begin - (axis == 't' ? one.spec.field.first.time : 0);
    part.count[a] = range.size();
  }
  return part;
}

/// The coordinates, mask, solid and selected times, where they are datasets of the input.
void add_extras(const Case& one, std::vector<Excerpt>& extras) {
  const FieldSpec& spec = one.spec;
  const auto is_dataset = [&](const SmallArray& array) {
    return !array.path.empty() && array.file == spec.scope.file;
  };
  for (const SmallArray& array : spec.coordinate_arrays) {
    if (is_dataset(array)) extras.push_back({array.path, {}, {}});
  }
  for (const auto& region : {spec.mask, spec.solid}) {
    if (region && region->values.arrays[0].file == spec.scope.file)
      extras.push_back(region_excerpt(one, region->values.arrays[0]));
  }
  if (!is_dataset(spec.time_array)) return;
  const std::vector<Index>& shape = spec.time_array.shape;
  Excerpt times{spec.time_array.path, std::vector<Index>(shape.size()), shape};
  const bool per_sample = std::ssize(spec.times) > spec.field.times();
  for (std::size_t a = 0; a < shape.size(); ++a) {
    if (shape[a] == 1) continue;
    const bool is_sample = per_sample && a == 0;
    times.start[a] =
        is_sample ? one.selected.samples.begin : one.selected.times.begin - spec.field.first.time;
    times.count[a] = (is_sample ? one.selected.samples : one.selected.times).size();
  }
  extras.push_back(times);
}

}  // namespace

Outputs::Outputs(const Comm& world, const CommonOptions& options, const std::vector<Case>& cases,
                 const OutputPlan& plan)
    : world_(world),
      options_(options),
      cases_(cases),
      pending_(world, all_inputs(options, cases, plan.other_inputs)) {
  std::error_code ignored;
  const bool to_folder =
      options.output.ends_with('/') || world.any(fs::is_directory(options.output, ignored));
  if (!options.output.empty() && !to_folder && options.inputs.size() > 1) {
    refuse("several inputs give several results. Name a folder for them, as in -o fixed/");
  }
  if (to_folder) pending_.make_folder(options.output);

  std::map<std::size_t, ResultPlan> plans;
  for (std::size_t index = 0; index < cases.size() && !options.output.empty(); ++index) {
    const Case& one = cases[index];
    const fs::path& input = one.spec.scope.file;
    const auto [entry, is_new] = plans.try_emplace(one.input);
    ResultPlan& result = entry->second;
    if (is_new) {
      result = {.input = input,
                .output = to_folder ? options.output / input.filename() : fs::path(options.output),
                .overwrite = options.overwrite,
                .record = reading_record(options, one.spec),
                .plain = !(options.frames + options.samples).empty()};
      for (const auto& [name, value] : plan.record) result.record[name] = value;
    }
    result.fields.insert(result.fields.end(), plan.fields[index].begin(), plan.fields[index].end());
    if (result.plain) add_extras(one, result.extras);
  }
  for (auto& [input, result] : plans) {
    result_names_.push_back(result.output.string());
    results_.try_emplace(input, world, std::move(result), pending_);
  }
  std::vector<std::string> arrays = plan.vtk_arrays;
  if (cases[0].spec.mask || cases[0].spec.solid) arrays.emplace_back("fluid");
  if (!options.vtk.empty()) vtk_.emplace(world, options, cases, arrays, pending_);
  if (!options.csv.empty()) partial_csv_ = pending_.add_file(options.csv, options.overwrite);
  if (!options.plot.empty()) {
    if (!options.plot.ends_with(".svg"))
      refuse("--plot '{}' does not end in .svg, which is the format of plots. Rename it",
             options.plot);
    partial_plot_ = pending_.add_file(options.plot, options.overwrite);
  }
  has_fields_ = !plan.fields[0].empty();
  if (!options.report.empty()) {
    partial_report_ = pending_.add_file(
        options.report, options.overwrite || Report::is_replaceable(options.report));
  }
}

void Outputs::begin_case(std::size_t index) {
  const std::size_t input = cases_[index].input;
  if (results_.empty() || (index > 0 && cases_[index - 1].input == input)) return;
  results_.at(input).open();
}

void Outputs::attach(std::size_t index, FrameWriter& writer) {
  if (!results_.empty()) results_.at(cases_[index].input).attach(writer);
}

void Outputs::end_case(std::size_t index) {
  const std::size_t input = cases_[index].input;
  if (results_.empty() || (index + 1 < cases_.size() && cases_[index + 1].input == input)) return;
  results_.at(input).close();
}

void Outputs::write_report(const Report& report) {
  if (!partial_report_.empty()) world_.on_root([&] { write_text(partial_report_, report.json()); });
}

void Outputs::commit(Report& report) {
  const auto name = [&](const std::string& label, const std::string& key, const std::string& first,
                        Index files) {
    report.set(key + ".file", first);
    report.set(key + ".further", files - 1);
    report.line(label,
                "{" + key + (files > 1 ? ".file} and {" + key + ".further} more" : ".file}"));
  };
  if (result_names_.empty()) {
    if (has_fields_) report.line("Result", "not written; -o names a file for it");
  } else {
    name("Result", "result", result_names_[0], std::ssize(result_names_));
  }
  if (vtk_) {
    vtk_->finish();
    name("ParaView", "vtk", vtk_->first_collection().string(), vtk_->collections());
  }
  write_report(report);
  world_.on_root([&] {
    if (!partial_csv_.empty()) write_text(partial_csv_, report.csv());
    if (!partial_plot_.empty()) write_text(partial_plot_, to_svg(report.plot));
  });
  pending_.commit();
}

void Outputs::commit_report(const Report& report) {
  write_report(report);
  if (!partial_report_.empty()) pending_.commit(options_.report);
}

}  // namespace divfree
