#include "divfree/io/report/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <tuple>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "divfree/io/xml_text.hpp"

namespace divfree {
namespace {

constexpr double width = 760;
constexpr double height = 440;
// The margins hold the labels of the axes, the legend and the title. All sizes are in pixels.
constexpr double left_margin = 130;
constexpr double right_margin = 140;
constexpr double bottom_margin = 55;
constexpr double top_margin = 45;
/// These colours are from Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

/// Maps the values along one axis to pixels. The axis starts and ends on ticks at round numbers.
struct Scale {
  Scale(const Plot& plot, std::vector<double> Curve::*values, double first_pixel, double last_pixel,
        double least_step = 0)
      : start(first_pixel), end(last_pixel) {
    for (const Curve& curve : plot.curves) {
      for (const double value : curve.*values) {
        if (std::isfinite(value))
          std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
      }
    }
    if (low > high) low = high = 0;
    const double size = std::max(std::abs(low), std::abs(high));
    const double span = std::max(high - low, size > 0 ? 1e-9 * size : 1);
    const double decade = std::pow(10, std::floor(std::log10(span / 4)));
    step = std::max(least_step, decade * (span / decade > 20 ? 5 : span / decade > 8 ? 2 : 1));
    ticks = std::max(1, static_cast<int>(std::ceil(high / step) - std::floor(low / step)));
    low = step * std::floor(low / step);
    digits = std::max(3, 2 + static_cast<int>(std::log10(size / step + 1)));
  }
  [[nodiscard]] double pixel(double value) const {
    return start + (end - start) * (value - low) / (ticks * step);
  }

  double start, end;
  double low = INFINITY;
  double high = -INFINITY;
  double step = 1;
  int ticks = 1;
  int digits = 3;
};

pugi::xml_node add_text(pugi::xml_node svg, double x, double y, const char* anchor,
                        const std::string& text) {
  pugi::xml_node node = svg.append_child("text");
  node.append_attribute("x") = static_cast<int>(x);
  node.append_attribute("y") = static_cast<int>(y);
  node.append_attribute("text-anchor") = anchor;
  node.text() = xml_text(text).c_str();
  return node;
}

pugi::xml_node add_path(pugi::xml_node svg, const std::string& steps, const char* colour,
                        double thickness) {
  pugi::xml_node path = svg.append_child("path");
  path.append_attribute("d") = steps.c_str();
  path.append_attribute("stroke") = colour;
  path.append_attribute("stroke-width") = thickness;
  path.append_attribute("stroke-linecap") = "round";
  path.append_attribute("fill") = "none";
  return path;
}

/// The same plot with the decimal logarithm of each y. That of zero is −∞.
Plot in_decades(Plot plot) {
  for (Curve& curve : plot.curves) {
    for (double& value : curve.y) value = std::log10(value);
  }
  return plot;
}

void add_plot(pugi::xml_node svg, const Plot& given) {
  const Plot plot = given.is_logarithmic ? in_decades(given) : given;
  const Scale x(plot, &Curve::x, left_margin, width - right_margin);
  const Scale y(plot, &Curve::y, height - bottom_margin, top_margin, plot.is_logarithmic ? 1 : 0);
  for (int k = 0; k <= x.ticks; ++k) {
    const double value = x.low + k * x.step;
    add_path(svg, fmt::format("M{:.1f} {}V{}", x.pixel(value), y.start, y.end), "#ddd", 1);
    add_text(svg, x.pixel(value), y.start + 18, "middle", fmt::format("{:.{}g}", value, x.digits));
  }
  for (int k = 0; k <= y.ticks; ++k) {
    const double value = y.low + k * y.step;
    add_path(svg, fmt::format("M{} {:.1f}H{}", x.start, y.pixel(value), x.end), "#ddd", 1);
    add_text(svg, x.start - 6, y.pixel(value) + 4, "end",
             fmt::format("{:.{}g}", plot.is_logarithmic ? std::pow(10, value) : value, y.digits));
  }
  add_text(svg, (x.start + x.end) / 2, 26, "middle", plot.title);
  add_text(svg, (x.start + x.end) / 2, height - 14, "middle", plot.x_label);
  add_text(svg, -height / 2, 18, "middle", plot.y_label).append_attribute("transform") =
      "rotate(-90)";

  for (std::size_t k = 0; k < plot.curves.size(); ++k) {
    const Curve& curve = plot.curves[k];
    const char* colour = colours.at(k % colours.size());
    const auto is_drawn = [&](std::size_t i) {
      return std::isfinite(curve.y[i]) || (plot.is_logarithmic && curve.y[i] < 0);
    };
    std::string steps;
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
      if (!is_drawn(i)) continue;
      const std::string point =
          fmt::format("{:.1f} {:.1f}", x.pixel(curve.x[i]), y.pixel(std::max(curve.y[i], y.low)));
      steps += (i == 0 || !is_drawn(i - 1) ? "M" + point : "") + "L" + point;
    }
    pugi::xml_node path = add_path(svg, steps, colour, curve.x.size() == 1 ? 6 : 1.5);
    if (curve.is_dashed) path.append_attribute("stroke-dasharray") = "5 4";
    if (plot.curves.size() > colours.size()) continue;
    add_text(svg, x.end + 10, y.end + 10 + 18 * static_cast<double>(k), "start", curve.label)
        .append_attribute("fill") = colour;
  }
}

}  // namespace

std::string to_svg(const Plot& plot) {
  const double total_height = height * static_cast<double>(1 + plot.below.size());
  pugi::xml_document document;
  pugi::xml_node svg = document.append_child("svg");
  svg.append_attribute("xmlns") = "http://www.w3.org/2000/svg";
  svg.append_attribute("viewBox") = fmt::format("0 0 {} {}", width, total_height).c_str();
  svg.append_attribute("font-family") = "sans-serif";
  svg.append_attribute("font-size") = 13;
  pugi::xml_node paper = svg.append_child("rect");
  paper.append_attribute("width") = width;
  paper.append_attribute("height") = total_height;
  paper.append_attribute("fill") = "white";
  add_plot(svg, plot);
  double top = 0;
  for (const Plot& further : plot.below) {
    top += height;
    pugi::xml_node group = svg.append_child("g");
    group.append_attribute("transform") = fmt::format("translate(0 {})", top).c_str();
    add_plot(group, further);
  }
  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace divfree
