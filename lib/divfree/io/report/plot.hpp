#pragma once

#include <string>
#include <vector>

namespace divfree {

struct Curve {
  std::string label;
  std::vector<double> x, y;  ///< A value that is not finite leaves a gap.
};

struct Plot {
  std::string title, x_label, y_label;
  std::vector<Curve> curves;
};

[[nodiscard]] std::string to_svg(const Plot& plot);

}  // namespace divfree
