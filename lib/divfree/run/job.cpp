#include "divfree/run/job.hpp"

#include <ostream>

#include "divfree/check/reach.hpp"
#include "divfree/geometry/cell_state.hpp"
#include "divfree/io/infer.hpp"
#include "divfree/io/text.hpp"
#include "divfree/run/closing.hpp"
#include "divfree/run/memory.hpp"
#include "divfree/run/survey.hpp"

namespace divfree {
namespace {

/// A dry run that cannot read the input shows what it holds, and how one might.
std::vector<InputField> find_cases_or_help(const Comm& world, CommonOptions& options,
                                           const std::string& program, std::ostream& out) {
  try {
    return find_cases(world, options);
  } catch (const Error&) {
    if (!options.dry_run) throw;
    world.on_root([&] {
      constexpr std::size_t most_shown = 200;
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
                 program, shell_word(file.string()), starting_options({file}, options.read),
                 program.starts_with("check") ? "" : " -o fixed.h5")
          << std::flush;
    });
    throw;
  }
}

/// With nothing that counts, a program that writes a result would only copy its input. Collective.
void require_fluid(const Slab& states) {
  const auto fluid = static_cast<double>(CellState::fluid);
  if (!states.comm().any(std::ranges::find(states.values(), fluid) != states.values().end()))
    Reach().require_enough();
}

}  // namespace

Job::Job(const Comm& world, CommonOptions options, const std::string& program, std::ostream& out)
    : world_(world),
      options_(std::move(options)),
      out_(out),
      report_(program),
      cases_(find_cases_or_help(world, options_, program, out)),
      groups_(world, cases_, options_.ranks_per_frame) {
  // A frame of a job that is only planned may not fit here.
  if (options_.planned_ranks == 0)
    advice_ = survey_input(world_, cases_, program == "project_divfree");
  plan_.record["program"] = program;
  seconds_.read += clock_.lap();
}

void Job::print() {
  if (world_.is_root()) out_ << report_.take_text() << std::flush;
}

void Job::describe(const std::function<void(InputField&)>& work) {
  world_.fail_together([&] { std::ranges::for_each(cases_, work); });
  for (const InputField& input : cases_) {
    constexpr std::size_t most_notes = 8;
    for (const std::string& text : input.spec.advice) {
      if (advice_.size() < most_notes && std::ranges::count(advice_, text) == 0)
        advice_.push_back(text);
    }
  }
}

double Job::bytes_per_rank(const Grouping& groups,
                           const std::function<Needs(std::size_t)>& needs) const {
  constexpr double report_row_bytes = 1200;  // Measured on 300,000 frames of 4².
  double bytes = 0;
  double frames = 0;
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    frames += static_cast<double>(cases_[index].selected.size());
    const FieldSpec& spec = cases_[index].spec;
    const Frame batch = batch_shape(cases_[index], cases_[index].selected, groups);
    const auto [for_each_frame, once, has_axis_operators] = needs(index);
    double values = (static_cast<double>(spec.field.components.size()) + for_each_frame) *
                        static_cast<double>(batch.sample * batch.time) +
                    once;
    if (!options_.vtk.empty()) values += 4 + 2.5 * static_cast<double>(plan_.vtk_arrays.size());
    // Each rank holds a whole mesh while it sets up.
    if (spec.geometry.mesh)
      values += (spec.geometry.grid.location == Location::nodes ? 60 : 10) *
                spec.geometry.dimension * (spec.geometry.dimension + groups.ranks_per_frame);
    const Index planes = spec.field.shape(0)[0];
    const double share =
        static_cast<double>(ceil_div(planes, groups.ranks_per_frame)) / static_cast<double>(planes);
    const double operators =
        has_axis_operators && !spec.geometry.mesh ? operator_bytes(spec.geometry.grid) : 0;
    bytes = std::max(bytes, values * sizeof(double) * spec.field.points() * share + operators);
  }
  return bytes + report_row_bytes * frames;
}

bool Job::start(OutputPlan plan, const std::function<Needs(std::size_t)>& needs) {
  plan.record.merge(plan_.record);
  std::erase_if(plan.record, [](const auto& entry) { return entry.second.empty(); });
  plan.fields.resize(cases_.size());
  plan_ = std::move(plan);
  const int ranks = options_.planned_ranks > 0 ? options_.planned_ranks : world_.size();
  const Grouping groups = group_ranks(ranks, cases_, options_.ranks_per_frame);
  const double bytes = bytes_per_rank(groups, needs);
  if (options_.planned_ranks == 0) MemoryLimit(world_).require(bytes);
  report_reading(report_, cases_, options_);
  report_.set("ranks.total", Index{ranks});
  report_.set("ranks.groups", Index{groups.count});
  if (ranks > 1) report_.line("Ranks", "{ranks.total}; frames at a time: {ranks.groups}");
  report_.set("megabytes_per_rank", static_cast<Index>((bytes + MemoryLimit::overhead) / 1e6));

  if (options_.dry_run) options_.output = options_.vtk = options_.csv = options_.plot = "";
  outputs_.emplace(world_, options_, cases_, plan_);
  groups_.clean_up = [this] { outputs_->discard(); };
  if (options_.dry_run) {
    report_.line("Memory", "about {megabytes_per_rank} MB on each rank");
    for (const std::string& text : advice_) report_.note(text);
    outputs_->commit_report(report_);
  }
  const bool is_finished = outputs_->resumed().is_finished;
  if (is_finished) {
    outputs_->complete_commit();
    report_.line("Resumed", "the interrupted run had finished; its outputs now have their names");
  }
  print();
  return !options_.dry_run && !is_finished;
}

void Job::make_exporter(std::size_t index) {
  if (vtk() == nullptr) return;
  const std::vector<ResultField>& results = plan_.fields[index];
  const bool is_single =
      (results.empty() ? cases_[index].spec.field : results[0].stored).precision() >
      precision(NumberType::float64);
  if (geometry_->domain() != nullptr) {
    exporter_ = make_export(*geometry_->domain(), options_.vtk_stride, is_single);
    return;
  }
  if (options_.vtk_stride != 1) refuse("--vtk-stride thins grids, and this is a mesh. Drop it");
  exporter_ = make_export(groups_.group(), *geometry_->mesh(), is_single);
}

void Job::run_case(FrameProcessor& pass, std::size_t index, const Frames& frames, bool writes,
                   Progress& progress, FrameLog& log) {
  const InputField& input = cases_[index];
  const Comm& group = groups_.group();
  std::optional<FrameReader> field;
  std::optional<ObstacleReader> obstacles;
  std::vector<FrameWriter> writers;
  groups_.fail_together([&] {
    field.emplace(group, input.spec.field);
    obstacles.emplace(group, input.spec);
    if (geometry_ && geometry_->resolved().is_same_as(input.spec.geometry)) return;
    const Stopwatch clock;
    geometry_.emplace(group, input.spec.geometry);
    is_prepared_ = false;
    seconds_.setup += clock.seconds();
  });
  for (const ResultField& result : writes ? plan_.fields[index] : std::vector<ResultField>()) {
    groups_.fail_together([&] { outputs_->attach(index, writers.emplace_back(group, result)); });
  }
  const auto export_frame = [&](Frame frame, std::vector<ExportArray> arrays) {
    if (!writes || vtk() == nullptr || !vtk()->wants(frame)) return;
    const Stopwatch clock;
    arrays.push_back({"fluid", false, [&](int /*component*/, Slab& values) {
                        for (Index p = 0; p < values.size(); ++p)
                          values.values()[p] = geometry_->is_active(p) ? 1 : 0;
                      }});
    std::erase_if(arrays, [&](const ExportArray& array) { return !vtk()->wants(array.name); });
    exporter_->write(vtk()->stem(index, frame), arrays);
    seconds_.write += clock.seconds();
  };
  const FrameContext context{group,   index,        input,     *geometry_, *field,
                             writers, export_frame, exporter_, seconds_};
  groups_.fail_together([&] { pass.begin_case(context); });

  const auto load = [&](const Frames& batch) {
    field->load(batch);
    obstacles->load(batch);
    pass.load(batch);
  };
  const auto process = [&](Frame frame) {
    const Stopwatch clock;
    const bool is_new = !std::exchange(is_prepared_, true);
    if (is_new && writes) make_exporter(index);
    if (obstacles->update(*geometry_, frame) || is_new) pass.prepare(context);
    geometry_->release_mesh();
    seconds_.setup += clock.seconds();
    std::vector<double> figures;
    try {
      if (!writers.empty() && geometry_->states() != nullptr) require_fluid(*geometry_->states());
      figures = pass.process(context, frame);
    } catch (const Error& error) {
      const std::string name = frame_label(cases_, index, frame);
      throw Error(error.code(), (name.empty() ? "" : name + ": ") + error.what());
    }
    if (group.is_root()) log.add(index, frame, figures);
  };
  const auto is_done = [&](Frame frame) { return log.has(index, frame); };
  const auto pause = [&] {
    if (writes) checkpoint(pass, log);
  };
  for_each_frame(input, frames, groups_, {load, process, writers, is_done, pause}, progress,
                 seconds_);
}

void Job::checkpoint(FrameProcessor& pass, FrameLog& log) {
  if (!outputs_->is_checkpoint_due()) return;
  const Stopwatch clock;
  Checkpoint progress{log.share_new()};
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    const std::vector<std::string>* labels = pass.labels(index);
    if (labels != nullptr && !labels->empty() && labelled_.insert(index).second)
      progress.labels[index] = *labels;
  }
  outputs_->checkpoint(std::move(progress));
  seconds_.write += clock.seconds();
}

std::vector<FrameRow> Job::loop(FrameProcessor& pass,
                                const std::function<Frames(const InputField&)>& select,
                                bool writes) {
  Index total = 0;
  for (const InputField& input : cases_) total += select(input).size();
  Progress progress(total, world_.is_root());
  geometry_.reset();
  const Checkpoint none;
  const Checkpoint& resumed = writes ? outputs_->resumed() : none;
  if (writes) outputs_->begin_journal();
  FrameLog log(world_, resumed.rows);
  for (const auto& [index, labels] : resumed.labels) *pass.labels(index) = labels;
  if (!resumed.rows.empty() && vtk() != nullptr)
    vtk()->keep_only([&](std::size_t index, Frame frame) { return log.has(index, frame); });
  Index skipped = 0;
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    const Frames frames = select(cases_[index]);
    const Index done = log.count(index);
    skipped += done;
    if (frames.size() == 0 || resumed.closed.contains(cases_[index].file_index)) {
      progress.advance(frames.size());
      continue;
    }
    // The last frames never reach a checkpoint, so a resumed run always has some to do.
    if (writes && index > 0) checkpoint(pass, log);
    progress.show("setting up");
    clock_.lap();
    if (writes) outputs_->begin_case(index, done > 0);
    seconds_.write += clock_.lap();
    run_case(pass, index, frames, writes, progress, log);
    progress.show("closing the result");
    clock_.lap();
    if (writes) outputs_->end_case(index);
    seconds_.write += clock_.lap();
  }
  if (writes && options_.resume) {
    report_.set("resumed", skipped);
    report_.line("Resumed", skipped > 0 ? "{resumed} frames were done"
                                        : "no interrupted run had done any frame");
  }
  return log.finish();
}

std::vector<FrameRow> Job::run(FrameProcessor& pass) {
  return loop(pass, &InputField::selected, true);
}

std::vector<FrameRow> Job::measure(FrameProcessor& pass,
                                   const std::function<Frames(const InputField&)>& select) {
  return loop(pass, select, false);
}

void Job::report_frames(const std::vector<FrameRow>& rows) {
  std::vector<std::string> groups;
  std::vector<Index> indices;
  std::vector<Index> samples;
  std::vector<Index> frames;
  std::vector<double> times;
  for (const auto& [index, frame, figures] : rows) {
    groups.push_back(cases_[index].spec.scope.group);
    indices.push_back(static_cast<Index>(index));
    samples.push_back(frame.sample);
    frames.push_back(frame.time);
    times.push_back(cases_[index].spec.time(frame));
  }
  if (!options_.each.empty()) report_.set("frames.group", groups);
  report_.set("frames.case", indices);
  report_.set("frames.sample", samples);
  report_.set("frames.frame", frames);
  report_.set("frames.time", times);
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
