// Mass and prescribed values, which keep no set-up between calls.

#include "divfree/arrays/totals.hpp"
#include "divfree/base/expression.hpp"
#include "divfree/base/names.hpp"
#include "divfree/check/verdict.hpp"
#include "divfree/enforce/mass.hpp"
#include "divfree/enforce/values/value_enforcer.hpp"
#include "geometry.hpp"

namespace divfree::python {
namespace {

void totals(const Input& density, const Input& volumes, const PerFrame<double>& sums,
            const PerFrame<double>& magnitudes) {
  const Slab weights = slab_of(volumes);
  Slab values(Comm::self(), weights.shape());
  for_each_frame(density, [&](Frame frame) {
    read(density, frame, values);
    const Totals found = integrate(values, weights);
    sums(frame.sample, frame.time) = found.sum;
    magnitudes(frame.sample, frame.time) = found.magnitude;
  });
}

std::string worst_verdict(const std::vector<std::array<double, 2>>& values_and_floors,
                          std::optional<double> tolerance, double precision) {
  Verdict worst = values_and_floors.empty() ? Verdict::cannot_judge : Verdict::pass;
  for (const auto& [value, floor] : values_and_floors)
    worst = std::max(worst, judge({value, floor}, tolerance, precision));
  return std::string(name(worst));
}

/// `derivatives` is empty, or takes those of MassDerivatives in their order.
void fix_mass(const Input& density, const Input& volumes, const PerFrame<const double>& mass,
              double low, double high, const std::string& method, const Component<double>& result,
              const Outputs& derivatives) {
  const Slab weights = slab_of(volumes);
  const auto make_slab = [&] { return Slab(Comm::self(), weights.shape()); };
  Slab given = make_slab();
  Slab fixed = make_slab();
  std::optional<MassDerivatives> found;
  if (!derivatives.empty()) found = MassDerivatives{make_slab(), make_slab(), make_slab()};
  for_each_frame(density, [&](Frame frame) {
    read(density, frame, given);
    if (std::isnan(integrate(given, weights).sum))
      refuse("the density has a value that is not finite. Repair it, or leave it out with {}",
             Option{"mask"});
    enforce_mass(given, weights, mass(frame.sample, frame.time), {low, high},
                 parse_name<MassMethod>(method, mass_method_names, "method"), fixed,
                 found ? &*found : nullptr);
    write(fixed, frame, result);
    if (!found) return;
    write(found->by_density, frame, derivatives.at(0));
    write(found->by_mu, frame, derivatives.at(1));
    write(found->by_both, frame, derivatives.at(2));
  });
}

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

void bind_corrections(nb::module_& module) {
  module.def("totals", totals, Turn());
  module.def("worst_verdict", worst_verdict, nb::arg(), nb::arg().none(), nb::arg());
  module.def("enforce_mass", fix_mass, Turn());
  module.def("enforce_values", fix_values, Turn());
}

}  // namespace divfree::python
