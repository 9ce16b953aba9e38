#include <iostream>

#include "air_options.hpp"
#include "command_line.hpp"
#include "divfree/base/names.hpp"
#include "divfree/programs/mass.hpp"

int main(int argc, char** argv) {
  using namespace divfree;
  EnforceMassOptions options;
  std::string method = "interior";
  CommandLine line("enforce_mass", "Gives a density the right total, within bounds.",
                   "pred.h5 --density rho --axes n,t,x,y --spacing 1/64 --min 0 -o fixed.h5",
                   options.common, CommandLine::Kind::writer, {"--field"});
  constexpr double any = std::numeric_limits<double>::lowest();
  line.section("Repair");
  line.text("--density", "NAME", options.density, "The density");
  line.text("--mass", "M0|NAME", options.mass,
            "The target: first (default), budget, a number or a dataset");
  line.text("--velocity", "NAME,...", options.velocity,
            "The flow whose flux through the sides gives the budget");
  line.text("--momentum", "NAME,...", options.momentum, "The same, given density times velocity");
  line.number(
      "--min", any, [&](double value) { options.bounds.low = value; }, "A lower bound");
  line.number(
      "--max", any, [&](double value) { options.bounds.high = value; }, "An upper bound");
  line.text("--method", "HOW", method,
            "interior (default), which spares values at a bound; nearest; or scale");
  add_air_options(line, options.air);
  return line.run(argc, argv, [&](const Comm& world) {
    options.method = parse_name<MassMethod>(method, mass_method_names, "method");
    return is_about_air(world, options) ? enforce_air_files(world, options, std::cout)
                                        : enforce_mass_files(world, options, std::cout);
  });
}
