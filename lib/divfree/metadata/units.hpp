#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

union ut_unit;

namespace divfree {

/// A unit as the attribute `units` spells it, read by UDUNITS-2. A text that cannot be read is a
/// unit that equals only itself. Not for several threads at once.
class Unit {
public:
  Unit() = default;
  explicit Unit(const std::string& text);

  [[nodiscard]] bool is_stated() const { return !text_.empty(); }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// The factor that takes values in this unit to the other, if there is one.
  [[nodiscard]] std::optional<double> factor_to(const Unit& other) const;
  /// Whether it measures what the other does, as km/h does what "m/s" does.
  [[nodiscard]] bool is_like(const std::string& other) const {
    return factor_to(Unit(other)).has_value();
  }
  /// The units that its text is made of, without their powers: kg, m and s for "kg m-2 s-1".
  [[nodiscard]] std::vector<Unit> parts() const;

  /// These are not stated unless UDUNITS knows both units.
  [[nodiscard]] Unit operator*(const Unit& other) const;
  [[nodiscard]] Unit operator/(const Unit& other) const;

private:
  explicit Unit(ut_unit* owned);

  std::string text_;
  std::shared_ptr<ut_unit> known_;
};

}  // namespace divfree
