// Prescribed values, which keep no set-up between calls.

#include "divfree/base/expression.hpp"
#include "divfree/enforce/values/value_enforcer.hpp"
#include "geometry.hpp"

namespace divfree::python {
namespace {

/// `entries` says which expression each component takes, and `variables` which it may use.
std::function<Formula(double)> parse_formula(const std::string& text, std::string_view option,
                                             const std::vector<int>& entries,
                                             std::string_view variables) {
  if (text.empty()) return [](double /*time*/) { return Formula(); };
  const Expression expression(text, option, Expression::Variables::xyzt);
  const std::size_t count = expression.evaluate().size();
  if (count != 1 && count != entries.size()) {
    refuse("{} '{}' has {} entries, and the field has {}. Give one, or one for each component",
           option, text, count, entries.size());
  }
  for (const char letter : {'x', 'y', 'z', 't'}) {
    if (!expression.uses(letter) || variables.find(letter) != std::string_view::npos) continue;
    refuse("{} '{}' uses {}, which is unknown. {}", option, text, letter,
           letter == 't' ? fmt::format("Pass {} or {}", Option{"dt"}, Option{"time"})
                         : fmt::format("Check {}", Option{"axes"}));
  }
  return [=](double time) -> Formula {
    return [=](int c, const Point& point) {
      return expression.evaluate(point, time)[count == 1 ? 0 : entries[c]];
    };
  };
}

void fix_values(const Geometry& geometry, const Inputs& u, const Outputs& v, bool is_vector,
                const std::vector<int>& entries, const std::string& boundary,
                const std::string& initial, const std::string& variables,
                const std::vector<double>& times, double blend, double blend_time) {
  const auto boundary_at = parse_formula(boundary, Option{"boundary"}.spelt(), entries, variables);
  const auto initial_at = parse_formula(initial, Option{"initial"}.spelt(), entries, variables);
  const ValueLocations locations(*geometry.domain(), static_cast<int>(u.size()), is_vector);
  const ValueEnforcer enforcer(locations, nullptr, generate_group({}), {!boundary.empty(), blend});
  std::vector<Shape> shapes(u.size());
  for (int c = 0; c < locations.components(); ++c) shapes[c] = locations.shape(c);
  Field first;
  for_each_frame(u.at(0), [&](Frame frame) {
    Field values = field_of(u, frame, shapes);
    const double time = times.at(frame.time);
    PrescribedValues wanted{boundary_at(time), initial_at(times[0])};
    if (frame.time == 0) {
      first = copy_of(values);
    } else {
      wanted.first = &first;
      wanted.weight = fade((time - times[0]) / (blend_time * (times.back() - times[0])));
    }
    enforcer.apply(values, wanted);
    write(values, frame, v);
  });
}

}  // namespace

void bind_corrections(nb::module_& module) { module.def("enforce_values", fix_values, Turn()); }

}  // namespace divfree::python
