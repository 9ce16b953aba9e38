#include "divfree/run/diagnosis.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/text.hpp"

namespace divfree {
namespace {

using Reading = TermSurvey::Reading;
using Stencil = TermSurvey::Stencil;

constexpr double several = 3;

struct Alternative {
  double divergence = 0;
  std::string options;
};

class Diagnosis {
public:
  Diagnosis(const FieldSpec& spec, const TermSurvey& survey)
      : spec_(spec), grid_(spec.geometry.grid), survey_(survey) {
    if (grid_.location == Location::faces)
      stencils_ = {spec.geometry.lone_face == Faces::high && has_equal_shapes() ? Stencil::backward
                                                                                : Stencil::forward};
  }

  [[nodiscard]] double stated() const { return least({}, &TermSurvey::divergence); }

  /// Other orders of the axes, and of the components.
  [[nodiscard]] std::vector<Alternative> orders() const {
    std::vector<Alternative> found;
    Reading reading;
    while (has_equal_shapes() &&
           std::next_permutation(reading.components.begin(),
                                 reading.components.begin() + spec_.geometry.dimension)) {
      if (const std::optional<Alternative> relabelled = relabel(reading))
        found.push_back(*relabelled);
      found.push_back({least(reading, &TermSurvey::divergence), field_option(reading)});
    }
    return found;
  }

  /// Whether the terms cancel, each of them helps with that, and they do so in no other order.
  [[nodiscard]] bool is_borne_out() const {
    const double enough = 1.5 * stated() + 1e-3;
    std::vector<Alternative> rivals = orders();
    for (int a = 0; a < spec_.geometry.dimension; ++a) {
      Reading without;
      without.factors.at(a) = 0;
      if (spec_.geometry.dimension == 3)
        rivals.push_back({least(without, &TermSurvey::divergence)});
    }
    return (least({}, &TermSurvey::imbalance) < 0.5 || stated() < 0.05) &&
           std::ranges::all_of(rivals,
                               [&](const Alternative& other) { return other.divergence > enough; });
  }

  [[nodiscard]] std::vector<Alternative> locations() const {
    if (!has_equal_shapes() || spec_.field.unflattened) return {};
    return {{survey_.divergence({Stencil::forward}), "--location faces --faces low"},
            {survey_.divergence({Stencil::backward}), "--location faces --faces high"},
            // Central differences see half as much of any noise.
            {2 * survey_.divergence({Stencil::central2}), "--location centres"}};
  }

  [[nodiscard]] std::optional<std::string> factors() const {
    // Below this, the truncation error of a coarse grid looks like a factor.
    constexpr double truncation = 0.06;
    const double before = least({}, &TermSurvey::imbalance);
    Reading best = survey_.best_factors(stencils_.back());
    const auto negatives =
        std::ranges::count_if(best.factors, [](double factor) { return factor < 0; });
    const double x = best.factors.at(grid_.xyz_order()[0]);
    for (double& factor : best.factors)
      factor /= spec_.geometry.dimension == 2 ? x : std::abs(x) * (negatives == 2 ? -1 : 1);
    const double after = survey_.imbalance(best);
    if (before < truncation || several * after > before) return std::nullopt;
    std::vector<std::string> factors;
    std::vector<std::string> steps;
    std::string mirrored;
    for (const int a : grid_.xyz_order()) {
      factors.push_back(fmt::format("{:.3g}", best.factors.at(a)));
      steps.push_back(fmt::format("{:.3g}", step(a) / best.factors.at(a)));
      if (best.factors.at(a) < 0) mirrored += grid_.axes[a].letter();
    }
    const std::string finding =
        fmt::format("the input's divergence is {} times smaller with the factors {} on its terms",
                    gain(before, after), fmt::join(factors, ", "));
    if (!mirrored.empty()) {
      return fmt::format(
          "{}. Axis {} may run against its component, as the rows of an image do: pass coordinates "
          "that descend, "
          "or --scale {}",
          finding, mirrored[0], fmt::join(factors, ","));
    }
    return fmt::format(
        "{}. Either the spacing is wrong, and nearer --spacing {}, or the channels are still "
        "normalised, and need "
        "--scale in the ratio {}",
        finding, fmt::join(steps, ","), fmt::join(factors, ","));
  }

  static std::string gain(double before, double after) {
    return before > 1000 * after ? "over 1000" : fmt::format("{:.0f}", before / after);
  }

private:
  [[nodiscard]] double least(Reading reading,
                             double (TermSurvey::*measure)(const Reading&) const) const {
    double value = HUGE_VAL;
    for (const Stencil stencil : stencils_) {
      reading.stencil = stencil;
      value = std::min(value, (survey_.*measure)(reading));
    }
    return value;
  }

  [[nodiscard]] bool has_equal_shapes() const {
    return std::ranges::count(grid_.component_shapes(), grid_.shape()) == spec_.geometry.dimension;
  }

  [[nodiscard]] double step(int a) const {
    const std::vector<double>& x = grid_.axes[a].points();
    return (x.back() - x.front()) / static_cast<double>(x.size() - 1);
  }

  /// Axis a takes the letter of axis components[a], and with it that one's step.
  [[nodiscard]] std::optional<Alternative> relabel(Reading reading) const {
    if (spec_.field.unflattened) return std::nullopt;
    const std::string& stated = spec_.field.arrays[0].axes;
    std::string axes = stated;
    for (int a = 0; a < spec_.geometry.dimension; ++a) {
      const int other = reading.components.at(a);
      if (!spec_.read.geometry.spacing && grid_.axes[a].size() != grid_.axes[other].size())
        return std::nullopt;
      reading.factors.at(a) = step(a) / step(other);
      axes[stated.find(grid_.axes[a].letter())] = grid_.axes[other].letter();
    }
    return Alternative{least(reading, &TermSurvey::divergence),
                       fmt::format("--axes {}", fmt::join(axes, ","))};
  }

  [[nodiscard]] std::string field_option(const Reading& reading) const {
    const StoredField& field = spec_.field;
    std::vector<std::string> names;
    std::vector<Index> channels;
    const std::vector<std::string> given = split_list(spec_.read.field);
    for (const int a : grid_.xyz_order()) {
      const StoredComponent& component = field.components[reading.components.at(a)];
      const StoredArray& array = field.arrays[component.array];
      const std::string name =
          given.size() == field.arrays.size() ? given[component.array] : array.path;
      names.push_back(array.extent('c') > 1 ? name.substr(0, name.rfind("[c=")) : name);
      if (field.arrays.size() > 1 && array.extent('c') > 1)
        names.back() += fmt::format("[c={}]", component.channel);
      channels.push_back(component.channel);
    }
    return spec_.read.field_option + ' ' +
           shell_word(field.arrays.size() > 1
                          ? fmt::format("{}", fmt::join(names, ","))
                          : fmt::format("{}[c={}]", names[0], fmt::join(channels, ",")));
  }

  const FieldSpec& spec_;
  const Grid& grid_;
  const TermSurvey& survey_;
  std::vector<Stencil> stencils_{Stencil::central2, Stencil::central4};
};

std::optional<std::string> find_better(const Diagnosis& diagnosis) {
  constexpr double negligible = 1e-3;
  const double stated = diagnosis.stated();
  if (stated < negligible) return std::nullopt;
  for (const auto& [alternatives, subject] :
       {std::pair(diagnosis.orders(), "the order of the axes or components"),
        {diagnosis.locations(), "the location"}}) {
    if (alternatives.empty()) continue;
    const double best = std::ranges::min(alternatives, {}, &Alternative::divergence).divergence;
    if (several * best > stated) continue;
    std::vector<std::string> options;
    for (const Alternative& other : alternatives) {
      if (other.divergence <= 1.1 * best + negligible / 10) options.push_back(other.options);
    }
    return fmt::format(
        "the input's divergence is {} times smaller with {}, so {} is probably wrong",
        Diagnosis::gain(stated, best), fmt::join(options, " or with "), subject);
  }
  return diagnosis.factors();
}

}  // namespace

std::optional<std::string> diagnose(const FieldSpec& spec, const TermSurvey& survey,
                                    bool expects_solenoidal) {
  const Diagnosis diagnosis(spec, survey);
  const Inferred::Guess guess = spec.read.inferred.guess;
  std::optional<std::string> finding = survey.is_silent() ? std::nullopt : find_better(diagnosis);
  if (guess == Inferred::Guess::none || (guess == Inferred::Guess::reading && !expects_solenoidal))
    return finding;
  const std::string hint =
      spec.geometry.dimension == 3 && !spec.read.coords && spec.field.arrays.size() == 1
          ? fmt::format(". If the flow is 2-D and the third channel a pressure, select '{}[c=0:2]'",
                        spec.field.arrays[0].path)
          : "";
  if (finding) {
    refuse("{}{}. The reading was only guessed: correct it, or pass --axes {} to insist on it",
           *finding, hint, fmt::join(*spec.read.axes, ","));
  }
  if (guess == Inferred::Guess::order && (survey.is_silent() || !diagnosis.is_borne_out())) {
    refuse(
        "neither the shapes nor the values show which axis of {} is which{}. Pass --axes with a "
        "letter for each: "
        "--axes {} if x comes first",
        spec.field.arrays[0].label(), hint, fmt::join(*spec.read.axes, ","));
  }
  return std::nullopt;
}

}  // namespace divfree
