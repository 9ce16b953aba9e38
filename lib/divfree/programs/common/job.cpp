#include "divfree/programs/common/job.hpp"

#include <algorithm>
#include <ostream>
#include <utility>

#include "divfree/io/held_file.hpp"
#include "divfree/io/infer.hpp"
#include "divfree/io/results/output_names.hpp"
#include "divfree/io/text.hpp"
#include "divfree/programs/common/run_report.hpp"
#include "divfree/programs/common/survey.hpp"

namespace divfree {
namespace {

/// Lists what the first file holds, and a command that might read it.
void suggest_command(const CommonOptions& options, const ProgramTraits& program,
                     std::ostream& out) {
  constexpr std::size_t most_shown = 200;  // A file may have a dataset for each of 10⁵ steps.
  const std::filesystem::path& file = options.inputs[0];
  const std::vector<std::string> datasets = list_contents(file);
  out << fmt::format("Datasets of {}:\n", file.string());
  for (std::size_t k = 0; k < std::min(datasets.size(), most_shown); ++k)
    out << "  " << datasets[k] << '\n';
  if (datasets.size() > most_shown)
    out << fmt::format("  and {} more\n", datasets.size() - most_shown);
  out << fmt::format(
             "A command to start from; check the field and the axes, and put the steps for any "
             "DX:\n  {} {} {}{}\n",
             program.name, shell_word(file.string()), starting_options({file}, options.read),
             program.writes_result ? " -o fixed" + result_name(file, false).extension().string()
                                   : "")
      << std::flush;
}

/// A dry run that cannot read its input suggests a command before it fails.
std::vector<InputField> find_inputs_or_help(const Comm& world, CommonOptions& options,
                                            const ProgramTraits& program, std::ostream& out) {
  try {
    return find_inputs(world, options);
  } catch (const Error&) {
    if (options.dry_run) world.on_root([&] { suggest_command(options, program, out); });
    throw;
  }
}

}  // namespace

Job::Job(const Comm& world, CommonOptions options, ProgramTraits program, std::ostream& out)
    : world_(world),
      options_(std::move(options)),
      program_(std::move(program)),
      out_(out),
      report_(program_.name),
      inputs_(find_inputs_or_help(world, options_, program_, out)),
      groups_(world, inputs_, options_.ranks_per_frame) {
  // A job that is planned for other ranks may have frames that do not fit on these.
  if (options_.planned_ranks == 0)
    advice_ = survey_input(world_, inputs_, program_.expects_solenoidal);
  seconds_.read += since_construction_.seconds();
}

Job::Job(const Comm& world, CommonOptions options, ProgramTraits program,
         std::vector<InputField> inputs, std::ostream& out)
    : world_(world),
      options_(std::move(options)),
      program_(std::move(program)),
      out_(out),
      report_(program_.name),
      inputs_(std::move(inputs)),
      groups_(world, inputs_, options_.ranks_per_frame) {}

void Job::print() {
  if (world_.is_root()) out_ << report_.take_text() << std::flush;
}

int Job::planned_ranks() const {
  return options_.planned_ranks > 0 ? options_.planned_ranks : world_.size();
}

void Job::describe(const std::function<void(InputField&)>& work) {
  world_.fail_together([&] {
    HeldFile held;
    for (InputField& input : inputs_) {
      held.hold(input.spec.scope.file);
      work(input);
    }
  });
  if (options_.planned_ranks == 0) survey_companions(world_, inputs_[0]);
  constexpr std::size_t most_notes = 8;  // Each of a thousand inputs may have a note of its own.
  for (const InputField& input : inputs_) {
    for (const std::string& text : input.spec.advice) {
      if (advice_.size() < most_notes && std::ranges::count(advice_, text) == 0)
        advice_.push_back(text);
    }
  }
}

bool Job::start(OutputPlan plan, const NeedsOfInput& needs) {
  const Grouping groups = group_ranks(planned_ranks(), inputs_, options_.ranks_per_frame);
  const ExportChoice exported = choose_export(plan);
  const auto with_export = [&](std::size_t input) {
    MemoryNeeds own = needs(input);
    own.values_per_frame += static_cast<double>(exported.other_values());
    return own;
  };
  const double bytes = bytes_per_rank(inputs_, groups, with_export, exported.size());
  return start(std::move(plan), exported, bytes, [] {});
}

bool Job::start(OutputPlan plan, double array_bytes, const std::function<void()>& report_settings) {
  plan.exports_on_input_points = false;
  const ExportChoice exported = choose_export(plan);
  return start(std::move(plan), exported, array_bytes, report_settings);
}

ExportChoice Job::choose_export(const OutputPlan& plan) {
  ExportChoice choice;
  if (options_.vtk.empty()) return choice;
  const FieldSpec& input = inputs_[0].spec;
  std::vector<std::string> made = plan.vtk_arrays;
  if (input.geometry.has_obstacles()) made.emplace_back("fluid");
  world_.fail_together([&] {
    choice = {made, plan.exports_on_input_points ? &input : nullptr, options_.vtk_fields};
  });
  if (!choice.advice().empty()) advice_.push_back(choice.advice());
  return choice;
}

bool Job::start(OutputPlan plan, const ExportChoice& exported, double array_bytes,
                const std::function<void()>& report_settings) {
  plan_ = std::move(plan);
  plan_.record["program"] = program_.name;
  plan_.fields.resize(inputs_.size());
  if (options_.planned_ranks == 0) MemoryLimit(world_).require(array_bytes);
  report_reading(report_, inputs_, options_);
  report_settings();
  report_ranks(report_, planned_ranks(),
               group_ranks(planned_ranks(), inputs_, options_.ranks_per_frame),
               program_.frames_noun);
  report_memory(report_, array_bytes, options_.dry_run);

  if (options_.dry_run) options_.output = options_.vtk = options_.csv = options_.plot = "";
  outputs_.emplace(world_, options_, inputs_, plan_, exported);
  groups_.before_abort = [this] { outputs_->discard(); };
  if (options_.dry_run) {
    for (const std::string& text : advice_) report_.note(text);
    outputs_->commit_report(report_);
  }
  const bool was_finished = outputs_->complete_interrupted_commit();
  if (was_finished)
    report_.line("Resumed", "the interrupted run had finished; its outputs now have their names");
  print();
  return !options_.dry_run && !was_finished;
}

std::vector<PackedRow> Job::run_with_outputs(
    const std::function<LoopOutcome(const LoopSetup&)>& loop) {
  LoopOutcome outcome = loop({.groups = groups_,
                              .inputs = inputs_,
                              .seconds = seconds_,
                              .results = outputs_->results(),
                              .vtk = outputs_->vtk(),
                              .checkpoints = outputs_->checkpoints()});
  if (options_.resume) report_resumed(report_, outcome.resumed, program_.frames_noun);
  return std::move(outcome.rows);
}

void Job::report_frames(const std::vector<FrameId>& frames) {
  report_frame_columns(report_, inputs_, frames, !options_.each.empty());
}

ExitCode Job::finish_within(std::optional<double> max_change, double largest_change) {
  const bool exceeded = max_change && world_.max(largest_change) > *max_change;
  report_.set("written", !exceeded);
  if (exceeded && world_.is_root()) {
    report_.set("max_change", *max_change);
    report_.line(
        "Result",
        "not written: a frame changes by {worst.change.value:%}, over --max-change {max_change}");
  }
  return finish(exceeded ? ExitCode::violation : ExitCode::done, !exceeded);
}

ExitCode Job::finish(ExitCode code, bool keeps_results) {
  close_report(report_, world_, seconds_, advice_);
  if (keeps_results) {
    outputs_->commit(report_);
  } else {
    outputs_->commit_report(report_);
  }
  print();
  return code;
}

}  // namespace divfree
