// MATLAB v7.3: usual names, with every variable's axes reversed.

#include "divfree/io/layouts/plain.hpp"

namespace divfree::layouts {
namespace {

/// The Fourier neural operator's Navier-Stokes data: u is a vorticity, and a its initial value.
bool is_fno_vorticity(const Source& source) {
  return (source.root / "u").rank() == 4 && (source.root / "a").rank() == 3 && !(source.root / "v");
}

std::string find_field(const Source& source) {
  if (!is_fno_vorticity(source)) return find_plain_field(source);
  if (source.asked.quantity == Quantity::vorticity || source.asked.quantity == Quantity::any)
    return "u";
  refuse(
      "u, beside a, is a vorticity, as in the Fourier neural operator's data. Make a velocity "
      "from it with reconstruct_curl --vorticity");
}

void describe(const Source& source, ReadOptions& said) {
  const bool is_vorticity = is_fno_vorticity(source) && source.field[0].name() == "u";
  describe_plain(source, said, is_vorticity ? "tyxn" : "", true);
}

const Registration matlab({.name = "MATLAB",
                           .order = 2,
                           .recognises =
                               [](const Source& source) {
                                 const std::vector<std::string> names =
                                     source.field.empty() ? source.root.names()
                                                          : std::vector<std::string>();
                                 return (source.field.empty()
                                             ? source.root / (names.empty() ? "" : names.back())
                                             : source.field[0])
                                     .has("MATLAB_class");
                               },
                           .find_field = find_field,
                           .describe = describe});

}  // namespace
}  // namespace divfree::layouts
