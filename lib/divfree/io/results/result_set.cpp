#include "divfree/io/results/result_set.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace divfree {

ResultSet::ResultSet(const Comm& world, const std::vector<InputField>& inputs, ResultPlans plans,
                     PendingOutputs& outputs)
    : world_(world), inputs_(inputs) {
  for (auto& [place, plan] : plans) {
    names_.push_back(plan.output.string());
    files_[place.first].try_emplace(place.second, world, std::move(plan), outputs);
  }
}

std::vector<std::filesystem::path> ResultSet::files() const {
  std::vector<std::filesystem::path> all;
  for (const auto& [file_index, results] : files_) {
    for (const auto& [source, result] : results)
      std::ranges::copy(result.files(), std::back_inserter(all));
  }
  return all;
}

double ResultSet::open(const Comm& comm, std::size_t file_index, bool is_laid_out) {
  double largest = 0;
  for (auto& [source, result] : files_.at(file_index)) {
    result.open(comm, is_laid_out);
    std::error_code failure;
    const auto bytes = static_cast<double>(std::filesystem::file_size(source, failure));
    if (!failure) largest = std::max(largest, bytes);
  }
  touched_.insert(file_index);
  return largest;
}

void ResultSet::attach(std::size_t input_index, FrameWriter& writer) const {
  const InputField& input = inputs_[input_index];
  for (std::size_t k = 0; k < writer.field().stored.arrays.size(); ++k)
    files_.at(input.file_index).at(home_of(input, writer.field(), k)).attach(writer, k);
}

void ResultSet::close(std::size_t file_index) {
  for (auto& [source, result] : files_.at(file_index)) result.close();
  closed_.insert(file_index);
}

std::set<std::size_t> ResultSet::flush() {
  world_.fail_together([&] {
    for (const std::size_t file_index : touched_) {
      for (auto& [source, result] : files_.at(file_index)) result.flush();
    }
  });
  std::vector<double> own;
  for (const std::size_t file_index : std::exchange(closed_, {})) {
    touched_.erase(file_index);
    own.push_back(static_cast<double>(file_index));
  }
  const std::vector<double> all = world_.concatenate(own);
  return {all.begin(), all.end()};
}

void ResultSet::drop_scratch(std::size_t file_index) const {
  for (const auto& [source, result] : files_.at(file_index)) result.drop_scratch();
}

}  // namespace divfree
