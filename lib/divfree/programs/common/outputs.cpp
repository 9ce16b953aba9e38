#include "divfree/programs/common/outputs.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/io/results/output_names.hpp"
#include "divfree/io/results/record.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;

/// Adds every file that the inputs are read from to `files`, and sorts them. `with_links` also adds
/// those that the input files merely link to.
std::vector<fs::path> files_read(const CommonOptions& options,
                                 const std::vector<InputField>& inputs, std::vector<fs::path> files,
                                 bool with_links) {
  files.insert(files.end(), options.inputs.begin(), options.inputs.end());
  for (const fs::path& input : options.inputs) {
    if (with_links) std::ranges::copy(linked_files(input), std::back_inserter(files));
  }
  std::set<const TimeSeries*> seen;
  for (const InputField& input : inputs) {
    add_files(files, input.spec.field);
    if (seen.insert(input.series.get()).second) input.series->add_companion_files(files);
    for (const auto& region : {input.spec.mask, input.spec.solid}) {
      if (region) add_files(files, *region);
    }
    for (const SmallArray& array : input.spec.coordinate_arrays) files.push_back(array.file);
    files.push_back(input.spec.time_array.file);
  }
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

bool is_excerpt(const CommonOptions& options) {
  return !options.frames.empty() || !options.samples.empty();
}

Record make_record(const CommonOptions& options, const InputField& input, const OutputPlan& plan,
                   const fs::path& output) {
  Record run = plan.record;
  run.insert({{"command", options.command},
              {"each", options.each},
              {"frames", options.frames},
              {"samples", options.samples}});
  ResultContents contents{output, is_excerpt(options)};
  for (const ResultField& field : plan.fields.at(0)) {
    if (field.source) continue;
    for (const StoredArray& array : field.stored.arrays) contents.new_datasets.insert(array.path);
  }
  return extend_record(run, input, contents);
}

}  // namespace

Outputs::Outputs(const Comm& world, const CommonOptions& options,
                 const std::vector<InputField>& inputs, const OutputPlan& plan,
                 const ExportChoice& exported)
    : world_(world),
      options_(options),
      inputs_(inputs),
      has_fields_(!plan.fields[0].empty()),
      pending_(world, files_read(options, inputs, plan.other_inputs, options.overwrite)) {
  if (options.resume && options.output.empty() && !options.dry_run)
    refuse("--resume continues a result, and there is none. Name it with -o");
  fs::path journal;
  if (!options.output.empty()) {
    reserve_results(plan);
    journal = pending_.add_scratch(results_->names()[0] + ".journal");
  }
  if (!options.vtk.empty()) reserve_export(plan, exported);
  reserve_reports();
  pending_.claim();
  RunIdentity run;
  if (results_) {
    world_.fail_together([&] { run = identify(plan); });
    checkpoints_.emplace(world, journal, run,
                         options.resume ? take_over(journal, run) : Checkpoint(), *results_, vtk());
  }
  pending_.create(results_ ? run.fingerprint() : "");
}

void Outputs::reserve_results(const OutputPlan& plan) {
  const std::string& output = options_.output;
  std::error_code ignored;
  const bool to_folder = output.ends_with('/') || world_.any(fs::is_directory(output, ignored));
  const auto start_plan = [&](const InputField& input, const fs::path& file) {
    const fs::path path =
        to_folder ? output / result_name(file, is_excerpt(options_)) : fs::path(output);
    return ResultPlan{.input = file,
                      .output = path,
                      .overwrite = options_.overwrite,
                      .record = make_record(options_, input, plan, path),
                      .plain = is_excerpt(options_)};
  };
  ResultPlans plans;
  world_.fail_together([&] { plans = plan_results(inputs_, plan.fields, start_plan); });
  const bool is_series = options_.inputs.size() > inputs_[0].spec.scope.beside.size() + 1;
  if (!to_folder && (is_series || plans.size() > 1))
    refuse("several inputs give several results. Name a folder for them, as in -o fixed/");
  if (to_folder) pending_.make_folder(output);
  results_.emplace(world_, inputs_, std::move(plans), pending_);
}

void Outputs::reserve_export(const OutputPlan& plan, const ExportChoice& arrays) {
  const VtkRequest request{.path = options_.vtk,
                           .arrays = arrays,
                           .wanted_frames = options_.vtk_frames,
                           .stride = options_.vtk_stride,
                           .overwrite = options_.overwrite,
                           .files_read = files_read(options_, inputs_, plan.other_inputs, false)};
  vtk_.emplace(world_, request, inputs_, pending_);
}

void Outputs::reserve_reports() {
  if (!options_.csv.empty()) partial_csv_ = pending_.add_file(options_.csv, options_.overwrite);
  if (!options_.plot.empty()) {
    if (!options_.plot.ends_with(".svg"))
      refuse("--plot '{}' does not end in .svg, which is the format of plots. Rename it",
             options_.plot);
    partial_plot_ = pending_.add_file(options_.plot, options_.overwrite);
  }
  if (!options_.report.empty()) {
    partial_report_ = pending_.add_file(
        options_.report, options_.overwrite || Report::is_replaceable(options_.report));
  }
  require_text_extension("--csv", options_.csv, ".csv");
  require_text_extension("--report", options_.report, ".json");
}

RunIdentity Outputs::identify(const OutputPlan& plan) const {
  Record record = make_record(options_, inputs_[0], plan, options_.output);
  // The command may differ in the two flags that a resumed run adds.
  std::string settings = std::exchange(record["command"], "") + ' ';
  for (const std::string_view flag : {" --resume ", " --overwrite "}) {
    if (const std::size_t at = settings.find(flag); at != std::string::npos)
      settings.replace(at, flag.size(), " ");
  }
  settings.pop_back();
  // A call of the library has no command, so its record stands in for that.
  for (const auto& [key, value] : options_.command.empty() ? record : Record())
    settings += fmt::format(" {}={}", key, value);
  return identify_run(settings, files_read(options_, inputs_, plan.other_inputs, false));
}

Checkpoint Outputs::take_over(const fs::path& journal, const RunIdentity& run) {
  std::optional<Checkpoint> resumed;
  world_.fail_together([&] {
    resumed = read_journal(journal, run);
    if (resumed && !is_intact(*resumed, run.fingerprint())) resumed.reset();
  });
  if (!resumed) return {};
  pending_.take_over(true);
  if (resumed->is_finished) pending_.take_over_commit();
  return std::move(*resumed);
}

/// Another run may since have replaced some of the files that an interrupted one left. The reports
/// and the lists of an export are written last, so they matter only if that run had finished.
bool Outputs::is_intact(const Checkpoint& resumed, const std::string& fingerprint) const {
  if (resumed.is_finished) return pending_.are_all_from(fingerprint);
  const auto is_pending = [&](const fs::path& path) {
    return PendingOutputs::is_pending_from(fingerprint, path);
  };
  return std::ranges::all_of(results_->files(), is_pending) &&
         (!vtk_ || is_pending(vtk_->folder()));
}

bool Outputs::complete_interrupted_commit() {
  if (!checkpoints_ || !checkpoints_->resumed().is_finished) return false;
  pending_.commit();
  return true;
}

void Outputs::write_report(const Report& report) {
  if (!partial_report_.empty()) world_.on_root([&] { write_text(partial_report_, report.json()); });
}

void Outputs::commit(Report& report) {
  const auto list_files = [&](const std::string& label, const std::string& key,
                              const std::string& first, Index files) {
    report.set(key + ".file", first);
    report.set(key + ".further", files - 1);
    report.line(label,
                "{" + key + (files > 1 ? ".file} and {" + key + ".further} more" : ".file}"));
  };
  if (results_) {
    list_files("Result", "result", results_->names()[0], std::ssize(results_->names()));
  } else if (has_fields_) {
    report.line("Result", "not written; -o names a file for it");
  }
  if (vtk_) {
    vtk_->finish();
    list_files("ParaView", "vtk", vtk_->first_collection().string(), vtk_->collections());
  }
  write_report(report);
  world_.on_root([&] {
    if (!partial_csv_.empty()) write_text(partial_csv_, report.csv());
    if (!partial_plot_.empty()) write_text(partial_plot_, to_svg(report.plot));
  });
  // A run that resumes after the next step could not tell the earlier frames from its own.
  if (vtk_) vtk_->remove_earlier_export();
  if (checkpoints_) checkpoints_->mark_finished();
  pending_.take_over(false);
  pending_.commit();
}

void Outputs::commit_report(const Report& report) {
  write_report(report);
  pending_.take_over(false);
  if (!partial_report_.empty()) pending_.commit(options_.report);
}

}  // namespace divfree
