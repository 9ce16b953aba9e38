#include "divfree/io/mesh/number_stream.hpp"

#include "divfree/base/error.hpp"
#include "divfree/io/hdf5/whole_read.hpp"

namespace divfree {

void refuse_fraction(double value, std::string_view what) {
  refuse("{} include {}, which is not a whole number. Store them as integers", what, value);
}

void NumberStream::refill() {
  if (left_ > 0) read_block_(block_);
  if (left_ <= 0 || block_.empty() || std::ssize(block_) > left_)
    refuse("{} is cut short, or has changed during the run. Copy or save the file again", label_);
  at_ = 0;
}

void NumberStream::skip(Index count) {
  for (; count > 0; --count) next();
}

std::vector<double> NumberStream::rest() {
  h5::require_room({{0}, {left_}}, sizeof(double), label_);
  std::vector<double> values;
  values.reserve(left_);
  while (left_ > 0) {
    if (at_ == block_.size()) refill();
    values.insert(values.end(), block_.begin() + at_, block_.end());
    left_ -= block_.size() - std::exchange(at_, block_.size());
  }
  return values;
}

bool have_same_numbers(NumberStream a, NumberStream b) {
  if (a.left() != b.left()) return false;
  while (a.left() > 0) {
    if (a.next() != b.next()) return false;
  }
  return true;
}

}  // namespace divfree
