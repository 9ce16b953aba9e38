#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "divfree/io/input_field.hpp"
#include "divfree/io/results/result_file.hpp"

namespace divfree {

/// The key is an input's `file_index`, and the path of the file that the result is a copy of.
using ResultPlans = std::map<std::pair<std::size_t, std::filesystem::path>, ResultPlan>;

/// Makes the plan for the result of one of an input's files, with everything but its datasets.
using StartPlan = std::function<ResultPlan(const InputField&, const std::filesystem::path& file)>;

/// Decides which datasets go into which result. `fields` has the results of each input.
[[nodiscard]] ResultPlans plan_results(const std::vector<InputField>& inputs,
                                       const std::vector<std::vector<ResultField>>& fields,
                                       const StartPlan& start_plan);

/// The input file whose copy gets one of a result's arrays. That is the file which holds the array
/// that it replaces, or else the input's main file.
[[nodiscard]] std::filesystem::path home_of(const InputField& input, const ResultField& field,
                                            std::size_t array);

}  // namespace divfree
