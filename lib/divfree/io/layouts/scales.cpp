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

}  // namespace

std::string labelled_axes(const StoredArray& array, const StoredArray& model, bool shares_times) {
  const std::vector<Node> own = first_scales(array);
  const std::vector<Node> known = own.empty() ? own : first_scales(model);
  if (known.empty()) return {};
  std::string axes;
  for (std::size_t a = 0; a < own.size(); ++a) {
    const auto has_its_name = [&](const Node& scale) { return scale.name() == own[a].name(); };
    const auto has_its_letter = [&](const Node& scale) {
      return letter_of(scale) != 0 && letter_of(scale) == letter_of(own[a]);
    };
    auto match = std::ranges::find_if(known, has_its_name);
    if (match == known.end()) match = std::ranges::find_if(known, has_its_letter);
    if (match == known.end()) {
      axes += array.shape[a] == 1 ? '1' : 'c';
      continue;
    }
    axes += model.axes[match - known.begin()];
    if (axes.back() >= 'x' || (axes.back() == 't' && shares_times))
      layouts::require_same_points(own[a], *match,
                                   axes.back() == 't' ? 0.01 : layouts::staggered_steps);
  }
  const auto is_there_once = [&](char axis) {
    const auto times = std::ranges::count(axes, axis);
    return axis == '1' || times == 1 || (times == 0 && axis < 'p') || (times == 0 && axis == 't');
  };
  return std::ranges::all_of(model.axes + 'c', is_there_once) ? axes : "";
}

}  // namespace divfree
