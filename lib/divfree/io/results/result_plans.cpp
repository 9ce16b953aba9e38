#include "divfree/io/results/result_plans.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;

/// The box of a mask or a solid that holds the selected frames.
Excerpt region_excerpt(const InputField& input, const StoredArray& array) {
  Excerpt part{array.path, std::vector<Index>(array.shape.size()), array.shape};
  const std::vector<Range> samples = array.box_of_samples(input.selected.samples);
  for (std::size_t a = 0; a < array.shape.size(); ++a) {
    const char axis = array.axes[a];
    if (array.shape[a] == 1 || (axis != 'n' && axis != 't')) continue;
    const Range range = axis == 'n' ? samples[a] : input.selected.times;
    part.start[a] = range.begin - (axis == 't' ? input.spec.field.first.time : 0);
    part.count[a] = range.size();
  }
  return part;
}

/// A result with only some frames is a new file. This lists what it needs besides the fields: the
/// coordinates, the mask, the solid and the selected times, if they are datasets of the input.
void add_extras(const InputField& input, std::vector<Excerpt>& extras) {
  const FieldSpec& spec = input.spec;
  const auto is_dataset = [&](const SmallArray& array) {
    return !array.path.empty() && array.file == spec.scope.file;
  };
  for (const SmallArray& array : spec.coordinate_arrays) {
    if (is_dataset(array)) extras.push_back({array.path, {}, {}});
  }
  for (const auto& region : {spec.mask, spec.solid}) {
    if (region && region->arrays[0].file == spec.scope.file)
      extras.push_back(region_excerpt(input, region->arrays[0]));
  }
  if (!is_dataset(spec.time_array)) return;
  const std::vector<Index>& shape = spec.time_array.shape;
  Excerpt times{spec.time_array.path, std::vector<Index>(shape.size()), shape};
  const bool per_sample = std::ssize(spec.times) > spec.field.times();
  for (std::size_t a = 0; a < shape.size(); ++a) {
    if (shape[a] == 1) continue;
    const bool is_sample = per_sample && a == 0;
    times.start[a] = is_sample ? input.selected.samples.begin
                               : input.selected.times.begin - spec.field.first.time;
    times.count[a] = (is_sample ? input.selected.samples : input.selected.times).size();
  }
  extras.push_back(times);
}

}  // namespace

fs::path home_of(const InputField& input, const ResultField& field, std::size_t array) {
  const fs::path& main = input.spec.scope.file;
  if (!field.source) return main;
  const fs::path& file = field.source->arrays[array].file;
  return fs::equivalent(file, main) ? main : file;
}

ResultPlans plan_results(const std::vector<InputField>& inputs,
                         const std::vector<std::vector<ResultField>>& fields,
                         const StartPlan& start_plan) {
  ResultPlans plans;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const InputField& input = inputs[index];
    const auto plan_for = [&](const fs::path& file) -> ResultPlan& {
      const auto [entry, is_new] = plans.try_emplace({input.file_index, file});
      ResultPlan& plan = entry->second;
      if (!is_new) return plan;
      plan = start_plan(input, file);
      const Index first = input.spec.field.first.time;
      plan.steps = {input.selected.times.begin - first, input.selected.times.end - first};
      if (input.spec.geometry.mesh) plan.third_direction = input.spec.geometry.direction(2);
      return plan;
    };
    for (const ResultField& field : fields[index]) {
      for (std::size_t k = 0; k < field.stored.arrays.size(); ++k) {
        ResultField part = field;
        part.stored.arrays = {field.stored.arrays[k]};
        if (field.source) part.source->arrays = {field.source->arrays[k]};
        ResultPlan& result = plan_for(home_of(input, field, k));
        result.fields.push_back(std::move(part));
        if (!field.source && fs::equivalent(input.spec.field.arrays[0].file, result.input))
          result.models[field.stored.arrays[k].path] = input.spec.field.arrays[0];
      }
    }
    const auto main = plans.find({input.file_index, input.spec.scope.file});
    if (main != plans.end() && main->second.plain) add_extras(input, main->second.extras);
  }
  return plans;
}

}  // namespace divfree
