#include "divfree/io/mesh/gmsh_selection.hpp"

#include <algorithm>

namespace divfree {

// An element takes some 30 bytes, so the sample has up to about 30,000 tags.
GmshSelection::GmshSelection(std::optional<Portion> portion, std::uintmax_t file_bytes)
    : portion_(portion), stride_(1 + static_cast<Index>(file_bytes >> 20)) {}

GmshSelection::Use GmshSelection::use_of(Index tag, int dimension) {
  if (!chosen_) {
    dimension_ = std::max(dimension_, dimension);
    if (portion_ && portion_->parts == 1) return Use::kept;
    if (counts_.at(dimension)++ % stride_ == 0) samples_.at(dimension).push_back(tag);
    return Use::none;
  }
  if (dimension < dimension_) return Use::kept;
  if (!is_before(tag, chosen_->begin)) return is_before(tag, chosen_->end) ? Use::kept : Use::none;
  if (tag < preceding_tag_) return Use::none;
  preceding_tag_ = tag;
  return Use::precedes;
}

bool GmshSelection::choose() {
  if (!portion_ || portion_->parts == 1) return false;
  std::ranges::sort(samples_.at(dimension_));
  chosen_ = portion_->of(std::ssize(samples_.at(dimension_)));
  return true;
}

bool GmshSelection::is_before(Index tag, Index place) const {
  const std::vector<Index>& sample = samples_.at(dimension_);
  return place > 0 && (place == std::ssize(sample) || tag < sample[place]);
}

}  // namespace divfree
