#include "divfree/run/outputs.hpp"

#include "divfree/base/error.hpp"
#include "divfree/run/recorded.hpp"
#include "divfree/run/result_plans.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;

/// How many times longer than a checkpoint the work between two of them takes.
constexpr double run_per_checkpoint = 20;

std::vector<fs::path> all_inputs(const CommonOptions& options, const std::vector<InputField>& cases,
                                 std::vector<fs::path> files, bool with_links) {
  files.insert(files.end(), options.inputs.begin(), options.inputs.end());
  for (const fs::path& input : options.inputs) {
    if (with_links) std::ranges::copy(linked_files(input), std::back_inserter(files));
  }
  for (const InputField& input : cases) {
    add_files(files, input.spec.field);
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

}  // namespace

Outputs::Outputs(const Comm& world, const CommonOptions& options,
                 const std::vector<InputField>& cases, const OutputPlan& plan)
    : world_(world),
      options_(options),
      cases_(cases),
      pending_(world, all_inputs(options, cases, plan.other_inputs, options.overwrite)) {
  if (options.resume && options.output.empty() && !options.dry_run)
    refuse("--resume continues a result, and there is none. Name it with -o");
  if (!options.output.empty()) reserve_results(plan);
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
  pending_.claim();
  if (!journal_.empty()) find_journal(plan);
  pending_.create(journal_.empty() ? "" : run_.fingerprint());
}

void Outputs::reserve_results(const OutputPlan& plan) {
  const std::string& output = options_.output;
  std::error_code ignored;
  const bool to_folder = output.ends_with('/') || world_.any(fs::is_directory(output, ignored));
  ResultPlans plans = plan_results(options_, cases_, plan, to_folder);
  const bool is_series = options_.inputs.size() > cases_[0].spec.scope.beside.size() + 1;
  if (!to_folder && (is_series || plans.size() > 1))
    refuse("several inputs give several results. Name a folder for them, as in -o fixed/");
  if (to_folder) pending_.make_folder(output);
  for (const auto& [place, result] : plans) result_names_.push_back(result.output.string());
  journal_ = pending_.add_scratch(result_names_[0] + ".journal");
  for (auto& [place, result] : plans) {
    results_[place.first].try_emplace(place.second, world_, std::move(result), pending_);
  }
}

void Outputs::find_journal(const OutputPlan& plan) {
  // The command is empty where the library is called, so the records count too.
  Record record = reading_record(options_, cases_[0].spec);
  record.merge(Record(plan.record));
  std::string options = std::exchange(record["command"], "") + ' ';
  for (const std::string_view flag : {" --resume ", " --overwrite "}) {
    if (const std::size_t at = options.find(flag); at != std::string::npos)
      options.replace(at, flag.size(), " ");
  }
  options.pop_back();
  for (const auto& [key, value] : options_.command.empty() ? record : Record())
    options += fmt::format(" {}={}", key, value);
  std::optional<Checkpoint> found;
  world_.fail_together([&] {
    run_ = identify_run(options, all_inputs(options_, cases_, plan.other_inputs, false));
    if (!options_.resume) return;
    found = read_journal(journal_, run_);
    if (found && !is_intact(*found)) found.reset();
  });
  if (found) {
    resumed_ = std::move(*found);
    pending_.take_over(true);
    if (resumed_.is_finished) pending_.take_over_commit();
  }
}

/// Another run may since have replaced some of the files that an interrupted one left. The reports
/// and the lists of an export are written last, so they matter only once it was finished.
bool Outputs::is_intact(const Checkpoint& progress) const {
  const std::string run = run_.fingerprint();
  if (progress.is_finished) return pending_.are_all_from(run);
  const auto is_pending = [&](const fs::path& path) {
    return PendingOutputs::is_pending_from(run, path);
  };
  return std::ranges::all_of(result_names_, is_pending) && (!vtk_ || is_pending(vtk_->folder()));
}

void Outputs::begin_journal() {
  if (!journal_.empty()) world_.on_root([&] { start_journal(journal_, run_, resumed_); });
  since_checkpoint_.lap();
}

bool Outputs::is_checkpoint_due() const {
  return !journal_.empty() && world_.any(since_checkpoint_.seconds() > checkpoint_interval_);
}

void Outputs::checkpoint(Checkpoint progress) {
  since_checkpoint_.lap();
  for (const std::size_t input : touched_) {
    for (auto& [file, result] : results_.at(input)) result.flush();
  }
  if (vtk_) world_.fail_together([&] { sync_to_disk(vtk_->partial_folder()); });
  progress.closed = std::exchange(closed_, {});
  world_.on_root([&] {
    append_to_journal(journal_, progress);
    for (const std::size_t input : progress.closed) {
      for (const auto& [file, result] : results_.at(input)) result.drop_scratch();
    }
  });
  std::erase_if(touched_, [&](std::size_t input) { return progress.closed.contains(input); });
  checkpoint_interval_ = std::max(1.0, run_per_checkpoint * since_checkpoint_.lap());
}

void Outputs::begin_case(std::size_t index, bool has_frames) {
  const std::size_t input = cases_[index].file_index;
  if (results_.empty() || (index > 0 && cases_[index - 1].file_index == input)) return;
  for (auto& [file, result] : results_.at(input)) {
    result.open(has_frames);
    // The first checkpoint puts the whole copy on disk, at perhaps 2 GB/s.
    std::error_code ignored;
    checkpoint_interval_ =
        std::max(checkpoint_interval_,
                 run_per_checkpoint * static_cast<double>(fs::file_size(file, ignored)) / 2e9);
  }
  touched_.insert(input);
}

void Outputs::attach(std::size_t index, FrameWriter& writer) {
  const InputField& input = cases_[index];
  for (std::size_t k = 0; !results_.empty() && k < writer.field().stored.arrays.size(); ++k)
    results_.at(input.file_index).at(home_of(input, writer.field(), k)).attach(writer, k);
}

void Outputs::end_case(std::size_t index) {
  const std::size_t input = cases_[index].file_index;
  if (results_.empty() || (index + 1 < cases_.size() && cases_[index + 1].file_index == input))
    return;
  for (auto& [file, result] : results_.at(input)) result.close();
  closed_.insert(input);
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
    if (!journal_.empty()) append_to_journal(journal_, {.is_finished = true});
  });
  pending_.take_over(false);
  pending_.commit();
}

void Outputs::commit_report(const Report& report) {
  write_report(report);
  pending_.take_over(false);
  if (!partial_report_.empty()) pending_.commit(options_.report);
}

}  // namespace divfree
