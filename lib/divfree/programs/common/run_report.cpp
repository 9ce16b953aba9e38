#include "divfree/programs/common/run_report.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "divfree/base/session.hpp"
#include "divfree/programs/common/memory.hpp"

namespace divfree {
namespace {

/// A column for each axis of samples, with the label that each frame has along it.
void report_labels(Report& report, const std::vector<InputField>& inputs,
                   const std::vector<FrameId>& frames) {
  for (const FrameAxis& first : inputs[0].spec.frame_axes.all()) {
    if (first.is_time) continue;
    std::vector<double> numbers;
    std::vector<std::string> texts;
    for (const auto& [input_index, frame] : frames) {
      const std::vector<FrameAxis>& axes = inputs[input_index].spec.frame_axes.all();
      const auto own = std::ranges::find(axes, first.name, &FrameAxis::name);
      const bool is_there = own != axes.end();
      numbers.push_back(is_there ? own->number(frame) : std::nan(""));
      texts.push_back(is_there && !own->texts.empty() ? own->texts[own->entry(frame)] : "");
    }
    report.set("frames.labels." + Report::level(first.name),
               first.texts.empty() ? Report::Value(numbers) : Report::Value(texts));
  }
}

}  // namespace

void report_ranks(Report& report, int ranks, const Grouping& groups,
                  const std::string& frames_noun) {
  report.set("ranks.total", Index{ranks});
  report.set("ranks.groups", Index{groups.count});
  if (ranks > 1)
    report.line("Ranks", "{ranks.total}; " + frames_noun + " at a time: {ranks.groups}");
}

void report_memory(Report& report, double array_bytes, bool is_shown) {
  report.set("megabytes_per_rank", static_cast<Index>((array_bytes + MemoryLimit::overhead) / 1e6));
  if (is_shown) report.line("Memory", "about {megabytes_per_rank} MB on each rank");
}

void report_resumed(Report& report, Index frames, const std::string& frames_noun) {
  report.set("resumed", frames);
  report.line("Resumed", frames > 0 ? "{resumed} " + frames_noun + " were done"
                                    : "no interrupted run had done any frame");
}

void report_frame_columns(Report& report, const std::vector<InputField>& inputs,
                          const std::vector<FrameId>& frames, bool names_groups) {
  std::vector<std::string> groups;
  std::vector<Index> input_indices;
  std::vector<Index> samples;
  std::vector<Index> time_indices;
  std::vector<double> times;
  for (const auto& [input_index, frame] : frames) {
    const FieldSpec& spec = inputs[input_index].spec;
    groups.push_back(spec.scope.group);
    input_indices.push_back(static_cast<Index>(input_index));
    samples.push_back(frame.sample);
    time_indices.push_back(frame.time);
    times.push_back(spec.time(frame));
  }
  if (names_groups) report.set("frames.group", groups);
  report.set("frames.case", input_indices);
  report.set("frames.sample", samples);
  report.set("frames.frame", time_indices);
  report.set("frames.time", times);
  report_labels(report, inputs, frames);
}

void close_report(Report& report, const Comm& world, const Seconds& seconds,
                  const std::vector<std::string>& advice) {
  for (const auto& [key, part] : {std::pair("read", seconds.read),
                                  {"setup", seconds.setup},
                                  {"solve", seconds.solve},
                                  {"check", seconds.check},
                                  {"write", seconds.write}}) {
    report.set(std::string("seconds.") + key, world.max(part));
  }
  report.line("Seconds",
              "read {seconds.read}, setup {seconds.setup}, solve {seconds.solve}, check "
              "{seconds.check}, write {seconds.write}");
  for (const std::string& text : advice) report.note(text);
  for (const std::string& name : Session::unused_petsc_options())
    report.note(fmt::format("PETSc did not use the option -{}", name));
}

}  // namespace divfree
