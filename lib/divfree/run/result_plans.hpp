#pragma once

#include "divfree/run/outputs.hpp"

namespace divfree {

/// By the place in the series, and then by the input file.
using ResultPlans = std::map<std::pair<std::size_t, std::filesystem::path>, ResultPlan>;

/// What goes into the copy of each input.
[[nodiscard]] ResultPlans plan_results(const CommonOptions& options,
                                       const std::vector<InputField>& cases, const OutputPlan& plan,
                                       bool to_folder);

/// The input whose copy gets one of a result's arrays: the one that it comes from, if any.
[[nodiscard]] std::filesystem::path home_of(const InputField& input, const ResultField& field,
                                            std::size_t array);

}  // namespace divfree
