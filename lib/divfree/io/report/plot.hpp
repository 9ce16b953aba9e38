#pragma once

#include <string>
#include <vector>

namespace divfree {

struct Curve {
  std::string label;
  std::vector<double> x, y;  ///< A value that is not finite leaves a gap.
  bool is_dashed = false;
};

struct Plot {
  std::string title, x_label, y_label;
  std::vector<Curve> curves;
  bool is_logarithmic = false;  ///< Of the axis y. Zero is then drawn at the lower edge.
  std::vector<Plot> below;      ///< Further plots in the same picture.
};

[[nodiscard]] std::string to_svg(const Plot& plot);

}  // namespace divfree
