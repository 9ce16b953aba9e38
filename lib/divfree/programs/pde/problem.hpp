#pragma once

#include "divfree/io/open_expression.hpp"
#include "divfree/programs/common/inputs.hpp"
#include "divfree/programs/pde.hpp"
#include "divfree/programs/pde/vocabulary.hpp"

namespace divfree::pde {

/// An expression in x, y, z, t, the parameters and the unknowns.
class Statement {
public:
  /// "a = b" stands for a − b in an equation.
  /// @throws Error, naming `option`, if it uses a name that has no meaning there.
  Statement(const std::string& text, std::string_view option, const Vocabulary& words,
            bool is_equation);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Unknown>& unknowns() const { return unknowns_; }
  [[nodiscard]] bool uses(const std::string& name) const;
  [[nodiscard]] double operator()(const Point& point, double time,
                                  std::span<const double> unknowns = {}) const;

private:
  std::string text_;
  OpenExpression expression_;
  std::vector<Unknown> unknowns_;
  std::vector<std::size_t> unknown_places_;
  std::vector<std::pair<std::size_t, int>> coordinate_places_;  ///< Coordinate 3 is time.
};

/// What the field is checked against.
struct Problem {
  Problem(const InputField& input, const PdeOptions& options, bool has_fixed_edge = false);

  /// @throws Error if some of it has no meaning for this input.
  void require_meaning(const InputField& input) const;
  /// Whether any expression uses the name.
  [[nodiscard]] bool uses(const std::string& name) const;
  [[nodiscard]] int components() const { return static_cast<int>(words.labels.size()); }

  Vocabulary words;
  std::vector<Statement> equations;
  /// One for each component, or none.
  std::vector<Statement> initial, boundary;
  /// Those of all equations, each once.
  std::vector<Unknown> unknowns;
  int time_order = 0;
  bool is_steady_preset = false;
  bool holds_edge;  ///< Whether `boundary` applies to the edge of the mask.
};

/// The times of one sample in all the files of an input's series.
[[nodiscard]] std::vector<double> series_times(const InputField& input, Index sample);
/// The relative rounding error of the stored coordinates.
[[nodiscard]] double coordinate_precision(const FieldSpec& spec);

}  // namespace divfree::pde
