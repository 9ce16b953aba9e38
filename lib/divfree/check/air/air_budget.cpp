#include "divfree/check/air/air_budget.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

namespace divfree {
namespace {

template <class Row, class Figure>
std::vector<double> column(const std::vector<Row>& rows, const Figure& figure) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.push_back(std::invoke(figure, row));
  return values;
}

/// The value of the largest magnitude, with its sign. NaN counts as the largest.
double extreme(const std::vector<double>& values) {
  return std::ranges::max(
      values, {}, [](double value) { return std::isnan(value) ? HUGE_VAL : std::abs(value); });
}

/// Adds a figure for each frame, and its extreme.
void add_column(NamedFigures& figures, const std::string& key, std::vector<double> values) {
  figures.emplace_back(key, extreme(values));
  figures.emplace_back("frames." + key, std::move(values));
}

double negatives_of(const AirTotals& totals) {
  double count = 0;
  for (const ConstituentTotals& own : totals.constituents)
    count += static_cast<double>(own.negatives);
  return count;
}

Index sum_of_counts(const std::vector<double>& counts) {
  Index sum = 0;
  for (const double count : counts) sum += static_cast<Index>(count);
  return sum;
}

/// Adds a total, and its signed distance from the initial or the given one.
void add_total(NamedFigures& figures, const std::string& name, const std::vector<AirRow>& rows,
               bool is_given, const std::function<double(const AirTotals&)>& mass_of) {
  const auto mass = [&](const AirRow& row) { return mass_of(row.totals); };
  const auto right = [&](const AirRow& row) {
    return is_given ? row.given : mass(rows[row.initial]);
  };
  figures.emplace_back(name + ".first", mass(rows[0]));
  figures.emplace_back(name + ".pressure", rows[0].totals.mean_pressure(mass(rows[0])));
  figures.emplace_back("frames." + name + ".mass", column(rows, mass));
  add_column(figures, name + ".drift_pa", column(rows, [&](const AirRow& row) {
               return row.totals.mean_pressure(mass(row) - right(row));
             }));
  add_column(figures, name + ".drift_percent", column(rows, [&](const AirRow& row) {
               return 100 * ratio(mass(row) - right(row), std::abs(right(row)));
             }));
}

/// Returns the number of negative values.
Index add_negatives(NamedFigures& figures, const std::vector<AirRow>& rows) {
  std::vector<double> counts =
      column(rows, [](const AirRow& row) { return negatives_of(row.totals); });
  const Index count = sum_of_counts(counts);
  double lowest = 0;
  for (const AirRow& row : rows) {
    for (const ConstituentTotals& own : row.totals.constituents)
      lowest = std::min(lowest, own.lowest);
  }
  figures.emplace_back("negative.count", count);
  figures.emplace_back("negative.lowest", lowest);
  figures.emplace_back("frames.negatives", std::move(counts));
  return count;
}

/// The default follows the rounding of the total. A type that is coarser than float32 does not
/// widen it, since a hundred such roundings would excuse far more than any model's drift.
double tolerance_for(const RoundedMass& total) {
  const double spacing = 2 * ratio(total.rounding, std::abs(total.mass));
  return default_tolerance(std::fmin(spacing, precision(NumberType::float32)));
}

void judge_drift(AirJudgement& judgement, const AirBudget& budget, const std::vector<AirRow>& rows,
                 double tolerance) {
  std::vector<Measured> drifts;
  for (const AirRow& row : rows) {
    const RoundedMass own = budget.total(row.totals);
    const RoundedMass right = budget.target == AirTarget::given
                                  ? RoundedMass{row.given}
                                  : budget.total(rows[row.initial].totals);
    drifts.push_back({ratio(std::abs(own.mass - right.mass), std::abs(right.mass)),
                      ratio(own.rounding + right.rounding, std::abs(right.mass))});
  }
  const auto gravity_of = [&](const Measured& drift) {
    return std::pair(judge(drift, tolerance, 0), std::isnan(drift.value) ? HUGE_VAL : drift.value);
  };
  const auto worst = std::ranges::max_element(drifts, {}, gravity_of);
  judgement.worst = worst - drifts.begin();
  judgement.verdict = gravity_of(*worst).first;
  if (judgement.verdict == Verdict::cannot_judge)
    judgement.notes.push_back(explain_doubt("the drift", *worst, tolerance, Limit::values));
  NamedFigures& figures = judgement.figures;
  figures.emplace_back("drift.value", worst->value);
  figures.emplace_back("drift.floor", worst->floor);
  figures.emplace_back("drift.verdict", std::string(name(judgement.verdict)));
  figures.emplace_back("frames.drift", column(drifts, &Measured::value));
  figures.emplace_back("frames.floor.drift", column(drifts, &Measured::floor));
}

/// Why the total need not be that of the initial state; empty if it must.
std::string excuse(const AirBudget& budget, const std::vector<AirRow>& rows, bool is_closed) {
  if (budget.target == AirTarget::none) {
    return fmt::format(
        "water evaporates and falls as rain, so its total cannot be judged without those sources. "
        "{} judges what is conserved",
        Option{"dry-air", "true"});
  }
  if (budget.target != AirTarget::first) return {};
  if (!is_closed) {
    return fmt::format(
        "the area is not the whole globe, so air crosses its edges, and the total cannot be "
        "judged. "
        "Give the right totals in {}",
        Option{"mass"});
  }
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (rows[k].initial != k) return {};
  }
  return fmt::format("there is only an initial state, and nothing to compare it with. Give {}",
                     Option{"mass"});
}

}  // namespace

AirBudget AirBudget::choose(const Atmosphere& atmosphere, const std::string& mass) {
  const bool is_dry_air = !atmosphere.constituents[0].is_tracer;
  if (mass == "budget" || (mass == "own" && is_dry_air)) {
    refuse("{} has no meaning for {}. Drop it, or give the right totals", Option{"mass", mass},
           is_dry_air ? "dry air" : "a total over layers of air");
  }
  if (mass == "own") return {is_dry_air, AirTarget::own};
  if (mass.empty() && !is_dry_air && atmosphere.constituents[0].is_water)
    return {is_dry_air, AirTarget::none};
  return {is_dry_air, mass.empty() || mass == "first" ? AirTarget::first : AirTarget::given};
}

double AirBudget::right_total(const AirTotals& own, double initial, double given) const {
  if (target == AirTarget::first) return initial;
  return target == AirTarget::given ? given : total(own).mass;
}

AirGoal AirBudget::goal(double mass) const {
  return is_dry_air ? AirGoal{.dry_air = mass} : AirGoal{.tracer = mass};
}

void AirBudget::require_conserved(bool is_closed) const {
  if (is_closed || target != AirTarget::first) return;
  refuse(
      "the area is not the whole globe, so air crosses its edges, and the initial total is not the "
      "right one. Give the right totals in {}{}",
      Option{"mass"},
      is_dry_air ? "" : fmt::format(", or keep each frame's with {}", Option{"mass", "own"}));
}

bool holds_its_air(const ResolvedGeometry& geometry, double area) {
  if (geometry.has_obstacles()) return false;
  if (!geometry.has_side(Side::open) && !geometry.has_side(Side::fixed)) return true;
  // Of a grid that is known only by the areas of its cells, those tell. Models differ in the
  // radius.
  constexpr double globe = 4 * std::numbers::pi * earth_radius * earth_radius;
  return !geometry.metric().is_sphere() && std::abs(area / globe - 1) < 0.003;
}

AirJudgement judge_air(const Atmosphere& atmosphere, const AirBudget& budget,
                       const std::vector<AirRow>& rows, bool is_closed,
                       std::optional<double> tolerance) {
  AirJudgement judgement;
  NamedFigures& figures = judgement.figures;
  const bool is_given = budget.target == AirTarget::given;
  const auto tracer = [](const AirTotals& totals) { return totals.constituents.back().mass; };
  if (budget.is_dry_air) {
    add_total(figures, "dry_air", rows, is_given, [](const auto& all) { return all.dry_air.mass; });
    add_total(figures, "water", rows, false, &AirTotals::water);
  }
  if (const Constituent& last = atmosphere.constituents.back(); last.is_tracer) {
    add_total(figures, last.is_water && !budget.is_dry_air ? "water" : "tracer", rows,
              is_given && !budget.is_dry_air, tracer);
  }
  figures.emplace_back("area", rows[0].totals.area);
  figures.emplace_back("frames.mass", column(rows, [&](const AirRow& row) {
                         return budget.total(row.totals).mass;
                       }));
  const Index negatives = add_negatives(figures, rows);
  const double allowed = tolerance.value_or(tolerance_for(budget.total(rows[0].totals)));
  figures.emplace_back("tolerance", allowed);

  if (std::string reason = excuse(budget, rows, is_closed); !reason.empty()) {
    judgement.verdict = Verdict::cannot_judge;
    judgement.notes.push_back(std::move(reason));
  } else if (budget.target == AirTarget::own) {
    judgement.verdict = negatives > 0 ? Verdict::violation : Verdict::pass;
    judgement.notes.emplace_back(
        "each frame has its own total, so only negative values are judged");
  } else {
    judge_drift(judgement, budget, rows, allowed);
  }
  const auto is_broken = [](const AirRow& row) {
    return !row.totals.are_finite() || row.totals.folded_columns > 0;
  };
  if (const auto broken = std::ranges::count_if(rows, is_broken); broken > 0) {
    judgement.verdict = Verdict::violation;
    judgement.notes.push_back(fmt::format(
        "{} of the frames have a value that is not finite, or a layer of negative thickness",
        broken));
  }
  return judgement;
}

std::vector<std::string> notes_on_repairs(const AirBudget& budget, bool are_all_initial) {
  if (budget.target != AirTarget::first || !are_all_initial) return {};
  return {
      fmt::format("every frame is an initial state, and so keeps its total. If an axis counts "
                  "times, call it t in {}",
                  Option{"axes"})};
}

NamedFigures summarise_air_repairs(const AirBudget& budget,
                                   const std::vector<RepairedAir>& frames) {
  NamedFigures figures;
  for (const auto& [when, totals] :
       {std::pair("before", &AirRepair::before), std::pair("after", &AirRepair::after)}) {
    const auto mass = [&, member = totals](const RepairedAir& frame) {
      return budget.total(frame.repair.*member).mass;
    };
    std::vector<double> drifts = column(frames, [&](const RepairedAir& frame) {
      return ratio(std::abs(mass(frame) - frame.target), std::abs(frame.target));
    });
    figures.emplace_back(fmt::format("drift.{}", when), extreme(drifts));
    figures.emplace_back(fmt::format("frames.drift_{}", when), std::move(drifts));
    figures.emplace_back(fmt::format("frames.mass_{}", when), column(frames, mass));
  }
  figures.emplace_back("frames.target", column(frames, &RepairedAir::target));
  add_column(figures, "shift_pa",
             column(frames, [](const auto& frame) { return frame.repair.shift; }));
  add_column(figures, "scaling_percent", column(frames, [](const RepairedAir& frame) {
               return 100 * extreme(column(frame.repair.factors, [](double s) { return s - 1; }));
             }));
  std::vector<double> counts =
      column(frames, [](const RepairedAir& frame) { return negatives_of(frame.repair.before); });
  figures.emplace_back("negative.count", sum_of_counts(counts));
  figures.emplace_back("frames.negatives", std::move(counts));
  return figures;
}

}  // namespace divfree
