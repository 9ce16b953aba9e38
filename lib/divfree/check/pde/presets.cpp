#include "divfree/check/pde/presets.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree::pde {
namespace {

/// The density or pressure beside a velocity is the last component, unless another is so named.
int scalar_component(const Vocabulary& words) {
  for (const char* name : {"rho", "density", "pressure", "p"}) {
    const auto found = std::ranges::find(words.labels, name);
    if (found != words.labels.end()) return static_cast<int>(found - words.labels.begin());
  }
  return static_cast<int>(words.labels.size()) - 1;
}

/// How many components there are besides a velocity.
Index extra_components(const Vocabulary& words) {
  return std::ssize(words.labels) - std::ssize(words.letters) - (words.across ? 1 : 0);
}

/// Presets may be written in any case, and with _ for -.
std::string normalised(std::string name) {
  for (char& c : name)
    c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

}  // namespace

std::vector<int> velocity_components(const Vocabulary& words) {
  const Index extra = extra_components(words);
  std::vector<int> velocity;
  for (int c = 0; c < std::ssize(words.labels); ++c) {
    if (c == words.across) continue;
    if (extra == 0 || (extra == 1 && c != scalar_component(words))) velocity.push_back(c);
  }
  // Names such as v, u overrule the order, if there is one for every axis.
  std::vector<int> by_name;
  for (const char letter : words.letters) {
    const auto along = std::ranges::find_if(
        velocity, [&](int c) { return is_component_label(words.labels[c], letter); });
    if (along != velocity.end()) by_name.push_back(*along);
  }
  return by_name.size() == velocity.size() ? by_name : velocity;
}

std::vector<std::string> expand_preset(const std::string& text, const Vocabulary& words,
                                       bool is_steady) {
  const std::string name = normalised(text);
  const std::size_t dimension = words.letters.size();
  const std::vector<int> velocity = velocity_components(words);
  const bool has_scalar = extra_components(words) == 1;
  const std::string& scalar = words.labels[scalar_component(words)];
  // This sums a pattern over the axes. In it, {0} is `u`, {1} the axis, and {2} the velocity along
  // the axis.
  const auto over_axes = [&](const char* pattern, const std::string& u) {
    std::vector<std::string> terms;
    for (std::size_t a = 0; a < dimension; ++a) {
      terms.push_back(fmt::format(fmt::runtime(pattern), u, words.letters[a],
                                  velocity.empty() ? "" : words.labels[velocity[a]]));
    }
    return fmt::format("{}", fmt::join(terms, " + "));
  };
  const auto rate = [&](const std::string& u) { return is_steady ? "" : u + "_t + "; };
  // An axisymmetric field adds these terms, in which {1} is the radius, {2} the velocity along it,
  // and {3} the swirl.
  const bool has_swirl = words.radius != 0 && words.across;
  const std::string swirl = has_swirl ? words.labels[*words.across] : "";
  const std::string radial = words.radius == 0 || velocity.empty()
                                 ? ""
                                 : words.labels[velocity[words.letters.find(words.radius)]];
  const auto round_axis = [&](const char* pattern, const std::string& u) {
    return words.radius == 0 ? ""
                             : fmt::format(fmt::runtime(pattern), u, words.radius, radial, swirl);
  };
  const auto laplacian = [&](const std::string& u, bool is_velocity = false) {
    const bool turns = is_velocity && (u == radial || u == swirl);
    return "(" + over_axes("{0}_{1}{1}", u) +
           round_axis(turns ? " + {0}_{1}/{1} - {0}/{1}^2" : " + {0}_{1}/{1}", u) + ")";
  };
  const auto advection = [&](const std::string& u) {
    const char* turning = u == swirl                 ? " + {2}*{3}/{1}"
                          : has_swirl && u == radial ? " - {3}^2/{1}"
                                                     : "";
    return over_axes("{2}*{0}_{1}", u) + round_axis(turning, u);
  };
  const auto divergence = [&] { return over_axes("{2}_{1}", "") + round_axis(" + {2}/{1}", ""); };
  const auto has_forcing = [&](const std::string& forcing) {
    return std::ranges::count(words.forcings, forcing) > 0;
  };
  // The right-hand side of a component's equation is f for a lone one, and fx and so on for a
  // velocity.
  const auto forced = [&](const std::string& u) {
    std::string forcing = words.labels.size() == 1 ? "f" : "";
    for (std::size_t a = 0; a < velocity.size(); ++a) {
      const std::string along{'f', words.letters[a]};
      if (words.labels[velocity[a]] == u && has_forcing(along)) forcing = along;
    }
    return has_forcing(forcing) ? " - " + forcing : "";
  };
  const auto require = [&](bool holds, const char* components) {
    if (holds) return;
    refuse("{} needs {}, and the field has {} component{} in {}-D. Give them in that order",
           Option{"equation", name}, components, words.labels.size(),
           words.labels.size() == 1 ? "" : "s", dimension);
  };

  std::vector<std::string> equations;
  if (name == "heat") {
    for (const std::string& u : words.labels) {
      equations.push_back(is_steady && forced(u).empty()
                              ? laplacian(u)
                              : (is_steady ? "-alpha*" : u + "_t - alpha*") + laplacian(u) +
                                    forced(u));
    }
  } else if (name == "advection") {
    const bool is_plain = dimension == 1 && !words.parameters.contains("c" + words.letters);
    for (const std::string& u : words.labels)
      equations.push_back(rate(u) + over_axes(is_plain ? "c*{0}_{1}" : "c{1}*{0}_{1}", u) +
                          forced(u));
  } else if (name == "burgers") {
    require(extra_components(words) == 0, "a velocity");
    for (const std::string& u : words.labels)
      equations.push_back(rate(u) + advection(u) + " - nu*" + laplacian(u, true) + forced(u));
  } else if (name == "continuity") {
    require(!velocity.empty(), "a velocity, with or without a density");
    equations.push_back(has_scalar ? rate(scalar) + over_axes("{2}*{0}_{1} + {0}*{2}_{1}", scalar) +
                                         round_axis(" + {0}*{2}/{1}", scalar)
                                   : divergence());
    if (has_forcing("f")) equations.back() += " - f";
  } else if (name == "navier-stokes") {
    require(has_scalar || (!velocity.empty() && has_forcing("p")), "a velocity and a pressure");
    for (std::size_t a = 0; a < dimension; ++a) {
      const std::string& u = words.labels[velocity[a]];
      equations.push_back(fmt::format("{}{} + {}_{}{} - nu*{}{}", rate(u), advection(u),
                                      has_scalar ? scalar : "p", words.letters[a],
                                      words.parameters.contains("rho") ? "/rho" : "",
                                      laplacian(u, true), forced(u)));
    }
    if (has_swirl)
      equations.push_back(rate(swirl) + advection(swirl) + " - nu*" + laplacian(swirl, true));
    equations.push_back(divergence());
  }
  return equations;
}

}  // namespace divfree::pde
