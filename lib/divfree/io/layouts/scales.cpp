#include "divfree/io/layouts/scales.hpp"

#include <cmath>

#include "divfree/io/infer.hpp"
#include "divfree/metadata/clock.hpp"
#include "divfree/metadata/coordinates.hpp"

namespace divfree {
namespace layouts {

bool is_placeholder(const Node& scale) {
  return scale.text("NAME").starts_with("This is a netCDF dimension");
}

char letter_of(const Node& scale) { return letter_of(scale.variable()); }

void require_same_points(const Node& own, const Node& other, double steps) {
  if (is_placeholder(own) || is_placeholder(other)) return;
  std::vector<double> a = own.line();
  // A length is a clock without a date.
  if (const Clock from(own.variable()), to(other.variable()); from.description != to.description) {
    const auto change = from.change_to(to);
    if (!change) return;
    for (double& value : a) value = change->factor * value + change->shift;
  }
  const std::vector<double> b = other.line();
  for (std::size_t k = 0; k < a.size() && a.size() == b.size(); ++k) {
    const double step = a.size() == 1 ? 0
                                      : std::max(std::abs(a[k] - a[k == 0 ? 1 : k - 1]),
                                                 std::abs(b[k] - b[k == 0 ? 1 : k - 1]));
    if (std::abs(a[k] - b[k]) <= steps * step + 1e-6 * std::abs(a[k]) * (a.size() == 1 ? 1 : 0))
      continue;
    refuse(
        "{} in '{}' and {} in '{}' disagree: entry {} is {:.6g} and {:.6g}. Save the fields on the "
        "same "
        "coordinates, in the same order",
        own.path(), own.file().string(), other.path(), other.file().string(), k, a[k], b[k]);
  }
}

}  // namespace layouts

namespace {

using layouts::Node;

std::vector<Node> first_scales(const StoredArray& array) {
  const Node dataset = Node::open(array.file, array.path);
  std::vector<Node> scales;
  for (int a = 0; a < dataset.rank(); ++a) {
    if (const std::vector<Node> all = dataset.scales(a); !all.empty()) scales.push_back(all[0]);
  }
  return scales.size() == array.shape.size() ? scales : std::vector<Node>();
}

/// Levels and times must agree between datasets, while samples may be numbered in any way.
bool has_physical_labels(const Node& scale) {
  return is_level(scale.variable()) || letter_of(scale) == 't';
}

/// The place among `known` of the scale that has the same name, or else the same meaning. It is
/// their number if none has.
std::size_t find_match(const Node& own, const std::vector<Node>& known) {
  const auto has_its_name = [&](const Node& scale) { return scale.name() == own.name(); };
  const auto has_its_letter = [&](const Node& scale) {
    return letter_of(scale) != 0 && letter_of(scale) == letter_of(own);
  };
  const auto has_its_meaning = [&](const Node& scale) {
    if (is_level(own.variable())) return is_level(scale.variable());
    return has_its_letter(scale) && is_lead_time(scale.variable()) == is_lead_time(own.variable());
  };
  auto match = std::ranges::find_if(known, has_its_name);
  if (match == known.end()) match = std::ranges::find_if(known, has_its_meaning);
  if (match == known.end()) match = std::ranges::find_if(known, has_its_letter);
  return match - known.begin();
}

}  // namespace

StoredArray with_labelled_axes(StoredArray array, const StoredArray& model, bool shares_times) {
  const std::vector<Node> own = first_scales(array);
  const std::vector<Node> known = own.empty() ? own : first_scales(model);
  if (known.empty()) return array;
  const std::vector<Index> model_strides = model.sample_strides();
  std::string axes;
  std::vector<Index> strides;
  std::vector<int> matches(known.size());
  for (std::size_t a = 0; a < own.size(); ++a) {
    const std::size_t match = find_match(own[a], known);
    // A field of the surface may be stored on one level, beside fields that have many.
    if (match == known.size() ||
        (model.axes[match] == '1' && array.shape[a] > 1 && is_level(own[a].variable()))) {
      axes += array.shape[a] == 1 ? '1' : 'c';
      continue;
    }
    const char axis = model.axes[match];
    axes += axis;
    ++matches[match];
    if (axis == 'n') {
      if (array.shape[a] != 1 && array.shape[a] != model.shape[match]) return array;
      strides.push_back(model_strides[std::ranges::count(model.axes.substr(0, match), 'n')]);
    }
    if (axis >= 'x') {
      layouts::require_same_points(own[a], known[match], layouts::staggered_steps);
    } else if (axis == 't' ? shares_times : array.shape[a] > 1 && has_physical_labels(own[a])) {
      layouts::require_same_points(own[a], known[match], 0.01);
    }
  }
  for (std::size_t a = 0; a < known.size(); ++a) {
    const char axis = model.axes[a];
    const bool is_space = axis == 'p' || axis >= 'x';
    if (axis != '1' && (matches[a] > 1 || (matches[a] == 0 && is_space))) return array;
  }
  if (std::ranges::count(axes, 'c') > 1) return array;
  array.axes = axes;
  array.borrowed_strides = strides;
  return array;
}

}  // namespace divfree
