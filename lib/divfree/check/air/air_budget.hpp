#pragma once

// The figures and the verdict of a check or a repair of the mass of air.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "divfree/check/named_figures.hpp"
#include "divfree/check/verdict.hpp"
#include "divfree/enforce/air/enforce_air.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

namespace divfree {

/// The total that each frame should have.
enum class AirTarget {
  first,  ///< That of its sample's initial state.
  given,  ///< A number from the user.
  own,    ///< The one that it has. Only negative values are then wrong.
  none,   ///< Nothing is known of it, as for water without its sources.
};

/// A budget is about one total: that of dry air, or else of the tracer.
struct AirBudget {
  bool is_dry_air = true;
  AirTarget target = AirTarget::first;

  /// `mass` is what the user has said of the total: nothing, "first", "own", or any other text for
  /// given totals.
  /// @throws Error if that has no meaning for this total.
  [[nodiscard]] static AirBudget choose(const Atmosphere& atmosphere, const std::string& mass);

  [[nodiscard]] RoundedMass total(const AirTotals& totals) const {
    return is_dry_air ? totals.dry_air : totals.constituents.back();
  }
  /// The total that a repaired frame should have.
  [[nodiscard]] double right_total(const AirTotals& own, double initial, double given) const;
  /// What a repair aims at, given the right total.
  [[nodiscard]] AirGoal goal(double mass) const;
  /// @throws Error if a repair would restore the initial total where air may come and go.
  void require_conserved(bool is_closed) const;
};

/// Whether no air can leave an area, because that is the whole Earth's or no side is open.
[[nodiscard]] bool holds_its_air(const ResolvedGeometry& geometry, double area);

/// One frame. A sample's frames are in the order of time.
struct AirRow {
  /// The place of the row that has its sample's initial state.
  std::size_t initial = 0;
  AirTotals totals;
  /// The user's total, if there is one.
  double given = 0;
};

struct AirJudgement {
  Verdict verdict = Verdict::pass;
  /// The row with the worst drift, if drift is judged.
  std::optional<std::size_t> worst;
  NamedFigures figures;
  std::vector<std::string> notes;
};

[[nodiscard]] AirJudgement judge_air(const Atmosphere& atmosphere, const AirBudget& budget,
                                     const std::vector<AirRow>& rows, bool is_closed,
                                     std::optional<double> tolerance);

/// A repaired frame, and the total that it was to have.
struct RepairedAir {
  AirRepair repair;
  double target = 0;

  friend auto members_of(RepairedAir& r) { return std::tie(r.repair, r.target); }
};

/// What to tell the user if every frame is an initial state, so that no total was restored.
[[nodiscard]] std::vector<std::string> notes_on_repairs(const AirBudget& budget,
                                                        bool are_all_initial);

[[nodiscard]] NamedFigures summarise_air_repairs(const AirBudget& budget,
                                                 const std::vector<RepairedAir>& frames);

}  // namespace divfree
