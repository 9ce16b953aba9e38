#include "divfree/io/layouts/axis_guess.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace divfree::layouts {
namespace {

/// Names the axes that are still marked ?. Fails if there are too many, or if their meaning is
/// unclear and matters.
bool name_the_rest(std::string& axes, const std::vector<Index>& shape, const ShapeClues& clues) {
  for (std::size_t a = axes.size();
       a-- > 0 && clues.times > 1 && axes.find('t') == std::string::npos;) {
    if (axes[a] == '?' && shape[a] == clues.times) axes[a] = 't';
  }
  const bool has_time = axes.find('t') != std::string::npos;
  const auto rest = std::ranges::count(axes, '?');
  if (rest > (has_time ? 1 : 2) || (rest == 1 && !has_time && clues.further == 0)) return false;
  if (clues.frames_matter &&
      (rest == 2 || (has_time && rest == 1 &&
                     (shape[axes.find('?')] == clues.times || axes.find('?') > axes.find('t')))))
    return false;
  for (const char letter : rest == 2 || has_time ? std::string("nt") : std::string{clues.further}) {
    if (const std::size_t a = axes.find('?'); a != std::string::npos) axes[a] = letter;
  }
  return true;
}

/// Lists the readings whose spatial axes start at `first` and are in the given order.
void add_readings(const ShapeClues& clues, const std::vector<Index>& shape, std::size_t first,
                  const std::vector<std::size_t>& order, Index spare,
                  std::vector<std::string>& readings) {
  std::string axes(shape.size(), '?');
  for (std::size_t k = 0; k < order.size(); ++k) {
    const Index wanted = clues.extents[order[k]];
    if (wanted == 0 ? shape[first + k] < 4 : shape[first + k] + spare != wanted) return;
    axes[first + k] = clues.letters[order[k]];
  }
  for (const std::size_t beside : {first - 1, first + order.size(), shape.size()}) {
    if (clues.has_channels != (beside != shape.size()) || beside > shape.size()) continue;
    std::string reading = axes;
    if (clues.has_channels) {
      if (shape[beside] > most_channels || shape[beside] < clues.dimension) continue;
      reading[beside] = 'c';
    }
    if (name_the_rest(reading, shape, clues) && std::ranges::count(readings, reading) == 0)
      readings.push_back(reading);
  }
}

}  // namespace

std::optional<AxisGuess> guess_axes(const ShapeClues& clues) {
  std::vector<Index> shape = clues.shape;
  std::erase(shape, 1);
  std::vector<std::string> readings;
  for (Index spare = 0; spare < 2 && readings.empty(); ++spare) {
    for (Index first = std::ssize(shape) - std::ssize(clues.letters); first >= 0; --first) {
      std::vector<std::size_t> order(clues.letters.size());
      std::iota(order.begin(), order.end(), 0);
      for (bool more = true; more;
           more = !clues.is_ordered && std::next_permutation(order.begin(), order.end()))
        add_readings(clues, shape, first, order, spare, readings);
    }
  }
  const auto prefer = [&](const auto& is_likely) {
    if (std::ranges::any_of(readings, is_likely)) std::erase_if(readings, std::not_fn(is_likely));
  };
  const auto extent = [&](const std::string& axes, char letter) {
    return axes.find(letter) < axes.size() ? shape[axes.find(letter)] : -1;
  };
  prefer([&](const std::string& axes) { return extent(axes, 't') == clues.times; });
  prefer([&](const std::string& axes) { return extent(axes, 'c') <= 3; });
  const bool is_one_of_several = readings.size() > 1;
  const auto has_leading_frames = [&](const std::string& axes) {
    const std::size_t last = axes.find_last_of(extent(axes, 't') == clues.times ? "n" : "nt");
    return last == std::string::npos || last < axes.find_first_of("xyzp");
  };
  if (!clues.frames_may_trail) prefer(has_leading_frames);
  prefer([&](const std::string& axes) { return extent(axes, 'c') == clues.dimension; });
  if (readings.empty() ||
      (clues.frames_matter && !clues.frames_may_trail && !has_leading_frames(readings[0])))
    return std::nullopt;
  AxisGuess guess{readings[0], is_one_of_several};
  for (std::size_t a = 0; a < clues.shape.size(); ++a) {
    if (clues.shape[a] == 1) guess.axes.insert(a, 1, '1');
  }
  return guess;
}

}  // namespace divfree::layouts
