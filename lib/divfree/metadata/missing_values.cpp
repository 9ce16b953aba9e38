#include "divfree/metadata/missing_values.hpp"

#include <limits>

#include "divfree/base/letter_case.hpp"

namespace divfree {

double default_fill(const StoredType& type) {
  if (type.kind != NumberType::integer) return netcdf_fill;
  return type.is_signed ? 1 - std::ldexp(1, type.bits - 1) : std::ldexp(1, type.bits) - 1;
}

double unsigned_range(const Variable& variable, const StoredType& type) {
  return type.kind == NumberType::integer && lower_case(variable.text("_Unsigned")) == "true"
             ? std::ldexp(1, type.bits)
             : 0;
}

MissingValues::MissingValues(const Variable& variable, const StoredType& type) {
  const bool is_integer = type.kind == NumberType::integer;
  const double wrap = unsigned_range(variable, type);
  const auto stored = [&](const std::string& attribute) {
    std::vector<double> values = variable.numbers(attribute);
    for (double& value : values) {
      if (type.kind == NumberType::float32 && std::abs(value) <= std::numeric_limits<float>::max())
        value = static_cast<float>(value);
      if (value < 0) value += wrap;
    }
    return values;
  };
  const std::vector<double> scale = variable.numbers("scale_factor");
  const std::vector<double> offset = variable.numbers("add_offset");

  marks = stored("_FillValue");
  // Bytes that are not packed are flags or images, which use all their values.
  const bool has_default = marks.empty() && type.is_netcdf && wrap == 0 &&
                           (!is_integer || type.bits > 8 || !scale.empty());
  for (const double mark : stored("missing_value")) marks.push_back(mark);
  // A packed fill value, such as 0, may well occur among the unpacked values.
  if (!is_integer && !marks.empty()) fill = marks[0];
  if (has_default) marks.push_back(default_fill(type));
  std::erase_if(marks, [](double mark) { return std::isnan(mark); });

  for (const double limit : stored("valid_min")) lowest = limit;
  for (const double limit : stored("valid_max")) highest = limit;
  if (const std::vector<double> range = stored("valid_range"); range.size() == 2) {
    lowest = range[0];
    highest = range[1];
  }
  // The range is one of stored numbers. One that integers cannot hold was meant for unpacked ones.
  if (!is_integer || (std::floor(lowest) == lowest && std::floor(highest) == highest)) return;
  const double factor = scale.empty() ? 1 : scale[0];
  for (double* limit : {&lowest, &highest})
    *limit = (*limit - (offset.empty() ? 0 : offset[0])) / factor;
  if (factor < 0) std::swap(lowest, highest);
}

}  // namespace divfree
