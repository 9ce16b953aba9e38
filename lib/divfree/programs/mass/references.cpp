#include "divfree/programs/mass/references.hpp"

#include <string>
#include <utility>

#include "divfree/io/companion_units.hpp"

namespace divfree::mass {

void describe_references(FieldSpec& spec, const CheckMassOptions& options, MassInputs& beside) {
  if (!options.reference.empty()) {
    (spec.is_vector ? beside.reference_flow : beside.reference) =
        describe_companion(spec, options.reference, "--reference", true);
  }
  if (options.reference_flow.empty()) return;
  const std::string option = "--reference-flow";
  if (spec.is_vector) {
    beside.reference_flow = describe_companion(spec, options.reference_flow, option, true);
    return;
  }
  FieldSpec copy = spec;
  StoredField truth = describe_vector(copy, options.reference_flow, option);
  spec.unsurveyed_thirds = std::move(copy.unsurveyed_thirds);
  if (copy.geometry.grid != spec.geometry.grid) {
    refuse("{} stores other faces than {} does. Give values on the same faces", option,
           options.flow_option());
  }
  for (std::size_t c = 0; c < truth.components.size(); ++c)
    truth.components[c].scaling = beside.flow[0].components[c].scaling;
  copy.field = beside.flow[0];
  convert_like_field(copy, truth);
  beside.reference_flow = std::move(truth);
}

}  // namespace divfree::mass
