// Cutouts of the Johns Hopkins Turbulence Databases: a dataset (z, y, x, c) for each time.

#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/layouts/usual_names.hpp"

namespace divfree::layouts {
namespace {

bool is_old(const Source& source) { return source.root / "_start" || source.root.has("_start"); }

std::string find_field(const Source& source) {
  const Quantity quantity = source.asked.quantity;
  if (quantity != Quantity::flow && quantity != Quantity::any && quantity != Quantity::density)
    return {};
  std::string magnetic;
  for (const std::string& name : source.root.names()) {
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const bool fits = quantity == Quantity::density ? is_one_of(stem, {"density", "d"})
                                                    : is_one_of(stem, {"velocity", "u"});
    if (fits && stem != name) return stem + "%T";
    if (is_one_of(stem, {"magneticfield", "magnetic", "b"}) && stem != name) magnetic = stem + "%T";
  }
  if (!magnetic.empty() && quantity != Quantity::density) return magnetic;
  return source.names_of(find_quantity(source.arrays_in(source.root), quantity));
}

void describe(const Source& source, ReadOptions& said) {
  if (source.root / "zcoor_w" && source.has_vector() && !source.asked.has_geometry()) {
    refuse(
        "this cutout has w at other heights (zcoor_w) than u and v, which no scheme here "
        "matches. Interpolate w to zcoor_uv, and pass --coords");
  }
  said.axes = axes_for(source.field[0], "zyxc");
  if (!is_old(source))
    said.coords =
        std::vector<std::string>{"xcoor", "ycoor", source.root / "zcoor_uv" ? "zcoor_uv" : "zcoor"};
  said.geometry.location = Location::nodes;
  said.geometry.endpoint = Endpoints{{"", Endpoint::distinct}};
}

const Registration jhtdb({.name = "JHTDB",
                          .recognises =
                              [](const Source& source) {
                                return (source.root / "xcoor" && source.root / "ycoor" &&
                                        (source.root / "zcoor" || source.root / "zcoor_uv")) ||
                                       is_old(source);
                              },
                          .find_field = find_field,
                          .describe = describe});

}  // namespace
}  // namespace divfree::layouts
