#include "divfree/io/recorded_scalings.hpp"

#include <algorithm>
#include <cmath>

namespace divfree {
namespace {

/// Results in a folder have the names of their inputs, so the folder does not count.
bool is_same(const Place& a, const Place& b) {
  return a.path == b.path && a.file.filename() == b.file.filename();
}

}  // namespace

void RecordedScalings::add(const Place& dataset, std::span<const Scaling> channels) {
  const auto entry =
      std::ranges::find_if(entries_, [&](const Entry& e) { return is_same(e.dataset, dataset); });
  if (entry == entries_.end()) {
    entries_.push_back({dataset, {channels.begin(), channels.end()}});
    return;
  }
  for (std::size_t c = 0; c < std::min(channels.size(), entry->channels.size()); ++c) {
    if (std::isnan(entry->channels[c].apply(1))) entry->channels[c] = channels[c];
  }
}

std::vector<Scaling> RecordedScalings::of(const Place& dataset) const {
  std::vector<const Entry*> namesakes;
  for (const Entry& entry : entries_) {
    if (is_same(entry.dataset, dataset)) return entry.channels;
    if (entry.dataset.path == dataset.path) namesakes.push_back(&entry);
  }
  // The record may name the dataset in the file that the result is a copy of.
  const bool is_copy = namesakes.size() == 1 && dataset.file == result_;
  return is_copy ? namesakes[0]->channels : std::vector<Scaling>();
}

}  // namespace divfree
