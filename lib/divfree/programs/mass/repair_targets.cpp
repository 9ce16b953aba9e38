#include "divfree/programs/mass/repair_targets.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "divfree/check/mass/targets.hpp"
#include "divfree/io/series_reader.hpp"

namespace divfree::mass {
namespace {

/// The search for the targets of each sample.
struct Searches {
  const Job& job;
  TargetSearch unstarted;
  std::map<std::string, Index> first_times;  ///< The first selected time of each group.
  std::map<SampleKey, TargetSearch> of_samples;

  [[nodiscard]] const TargetSearch& of(const FrameId& id) const {
    const auto found = of_samples.find(sample_of(job, id));
    return found == of_samples.end() ? unstarted : found->second;
  }
  [[nodiscard]] std::size_t place_in_sample(const FrameId& id) const {
    return id.frame.time - first_times.at(sample_of(job, id).first);
  }
  [[nodiscard]] bool are_settled() const {
    return std::ranges::all_of(of_samples,
                               [](const auto& entry) { return entry.second.is_settled(); });
  }
};

/// Reads each frame's total, and its outflow if there is a flow.
class BudgetReader : public FrameProcessor<BudgetEntry> {
public:
  BudgetReader(const std::vector<MassInputs>& inputs, const Searches& searches)
      : inputs_(inputs), searches_(searches) {}

  void begin_input(const FrameContext& context) override {
    const std::span<const StoredField> flow = inputs_[context.input_index].flow;
    if (!flow.empty()) flow_.emplace(context.comm, flow, 0);
  }
  void load(const Frames& batch) override {
    if (flow_) flow_->load(batch);
  }
  void prepare(const FrameContext& context) override {
    meter_.emplace(context.geometry, inputs_[context.input_index].flow_kind,
                   MassMeter::Purpose::repair);
  }
  BudgetEntry process(const FrameContext& context, Frame frame) override {
    const Stopwatch clock;
    const FrameId id{context.input_index, frame};
    const FlowFrame values{.density = context.field[frame].data(),
                           .flow = flow_ ? &flow_->holder(frame)[frame] : nullptr};
    const BudgetEntry entry = searches_.of(id).measure(searches_.place_in_sample(id), values,
                                                       *meter_, context.geometry.volumes());
    context.seconds.check += clock.seconds();
    return entry;
  }

private:
  const std::vector<MassInputs>& inputs_;
  const Searches& searches_;
  std::optional<SeriesReader> flow_;
  std::optional<MassMeter> meter_;
};

}  // namespace

TargetOfFrame find_targets(Job& job, const std::vector<MassInputs>& inputs, MassTarget target,
                           const MassGoal& goal) {
  if (target == MassTarget::given) {
    return
        [&inputs](const FrameId& id) { return inputs[id.input_index].given_totals->at(id.frame); };
  }
  const bool follows_budget = target == MassTarget::budget;
  Searches searches{.job = job, .unstarted = {goal, inputs[0].flow_kind}};
  for (const InputField& input : job.inputs())
    searches.first_times.emplace(input.spec.scope.group, input.selected.times.begin);
  const auto needed_frames = [&](const InputField& input) {
    Frames frames = input.selected;
    const Index first = searches.first_times.at(input.spec.scope.group);
    if (!follows_budget) frames.times = frames.times.intersect({first, first + 1});
    return frames;
  };
  do {
    BudgetReader reader(inputs, searches);
    const auto rows = job.measure(reader, needed_frames);
    for (const auto& sample : by_sample(job, rows)) {
      std::vector<double> times;
      std::vector<BudgetEntry> entries;
      for (const auto* row : sample) {
        times.push_back(job.inputs()[row->input_index].spec.time(row->frame));
        entries.push_back(row->figures);
      }
      TargetSearch& search =
          searches.of_samples.try_emplace(sample_of(job, *sample[0]), searches.unstarted)
              .first->second;
      if (!search.is_settled()) search.improve(times, entries);
    }
  } while (!searches.are_settled());
  return [searches = std::move(searches), follows_budget](const FrameId& id) {
    return searches.of(id).targets().at(follows_budget ? searches.place_in_sample(id) : 0);
  };
}

}  // namespace divfree::mass
