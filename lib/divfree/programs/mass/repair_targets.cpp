#include "divfree/programs/mass/repair_targets.hpp"

#include <map>
#include <optional>
#include <string>

#include "divfree/check/mass/targets.hpp"
#include "divfree/io/series_reader.hpp"

namespace divfree::mass {
namespace {

/// Reads each frame's total, and its outflow if there is a flow.
class BudgetReader : public FrameProcessor<BudgetEntry> {
public:
  explicit BudgetReader(const std::vector<MassInputs>& inputs) : inputs_(inputs) {}

  void begin_input(const FrameContext& context) override {
    const std::vector<StoredField>& flow = inputs_[context.input_index].flow;
    if (!flow.empty()) flow_.emplace(context.comm, flow, 0);
  }
  void load(const Frames& batch) override {
    if (flow_) flow_->load(batch);
  }
  void prepare(const FrameContext& context) override {
    meter_.emplace(context.geometry, inputs_[context.input_index].flow_kind);
  }
  BudgetEntry process(const FrameContext& context, Frame frame) override {
    const Stopwatch clock;
    const BudgetEntry entry = meter_->measure_budget(
        context.field[frame][0], flow_ ? &flow_->holder(frame)[frame] : nullptr);
    context.seconds.check += clock.seconds();
    return entry;
  }

private:
  const std::vector<MassInputs>& inputs_;
  std::optional<SeriesReader> flow_;
  std::optional<MassMeter> meter_;
};

}  // namespace

TargetOfFrame find_targets(Job& job, const std::vector<MassInputs>& inputs, MassTarget target) {
  if (target == MassTarget::given) {
    return
        [&inputs](const FrameId& id) { return inputs[id.input_index].given_totals->at(id.frame); };
  }
  const bool follows_budget = target == MassTarget::budget;
  std::map<std::string, Index> first_times;  // The first selected time of each group.
  for (const InputField& input : job.inputs())
    first_times.emplace(input.spec.scope.group, input.selected.times.begin);
  BudgetReader reader(inputs);
  const auto rows = job.measure(reader, [&](const InputField& input) {
    Frames frames = input.selected;
    const Index first = first_times.at(input.spec.scope.group);
    if (!follows_budget) frames.times = frames.times.intersect({first, first + 1});
    return frames;
  });

  std::map<SampleKey, std::vector<double>> targets;
  for (const auto& sample : by_sample(job, rows)) {
    std::vector<double> times;
    std::vector<BudgetEntry> entries;
    for (const auto* row : sample) {
      times.push_back(job.inputs()[row->input_index].spec.time(row->frame));
      entries.push_back(row->figures);
    }
    targets[sample_of(job, *sample[0])] = budget_targets(times, entries);
  }
  return [&job, targets = std::move(targets), first_times, follows_budget](const FrameId& id) {
    const SampleKey sample = sample_of(job, id);
    return targets.at(sample)[follows_budget ? id.frame.time - first_times.at(sample.first) : 0];
  };
}

}  // namespace divfree::mass
