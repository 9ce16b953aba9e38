#include "divfree/io/time_series.hpp"

#include <algorithm>
#include <utility>

#include "divfree/io/held_file.hpp"
#include "divfree/io/input_field.hpp"

namespace divfree {
namespace {

bool has_times_for_each_sample(const FieldSpec* part) {
  return std::ssize(part->times) > part->field.times();
}

bool is_same_steady_field(const StoredField& a, const StoredField& b) {
  const auto is_same = [](const StoredArray& one, const StoredArray& other) {
    return one.file == other.file && one.path == other.path;
  };
  return a.times() == 1 && std::ranges::equal(a.arrays, b.arrays, is_same);
}

}  // namespace

TimeSeries::TimeSeries(std::vector<const FieldSpec*> parts)
    : parts_(std::move(parts)),
      times_(std::ranges::any_of(parts_, has_times_for_each_sample) ? parts_[0]->field.samples()
                                                                    : 1) {
  for (const FieldSpec* part : parts_) {
    fields_.push_back(part->field);
    if (part->mask) masks_.push_back(*part->mask);
    if (part->solid) solids_.push_back(*part->solid);
    const Range own = part->frames().times;
    for (Index sample = 0; sample < std::ssize(times_); ++sample) {
      for (Index t = own.begin; t < own.end; ++t) times_[sample].push_back(part->time({sample, t}));
    }
  }
}

std::span<const StoredField> TimeSeries::companion(
    const std::string& option, const std::function<StoredField(const FieldSpec&)>& describe) {
  if (const auto known = companions_.find(option); known != companions_.end()) return known->second;
  std::vector<StoredField> found;
  HeldFile held;
  for (const FieldSpec* part : parts_) {
    held.hold(part->scope.file);
    found.push_back(describe(*part));
  }
  const auto repeats = [&](const StoredField& part) {
    return is_same_steady_field(part, found[0]);
  };
  if (std::ranges::all_of(found, repeats)) found.resize(1);
  return companions_[option] = std::move(found);
}

void TimeSeries::add_companion_files(std::vector<std::filesystem::path>& files) const {
  for (const auto& [option, parts] : companions_) {
    for (const StoredField& part : parts) add_files(files, part);
  }
}

}  // namespace divfree
