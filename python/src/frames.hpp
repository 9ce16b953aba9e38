#pragma once

// Moves the frames of NumPy arrays to and from the core's fields.

#include <vector>

#include <nanobind/ndarray.h>

#include "conversions.hpp"
#include "divfree/arrays/field.hpp"
#include "divfree/base/error.hpp"
#include "divfree/base/interruption.hpp"
#include "hosting.hpp"

namespace divfree::python {

namespace nb = nanobind;

/// One component of a field, with the axes sample, time and three of space, and any strides.
template <class Value>
using Component = nb::ndarray<Value, nb::ndim<5>, nb::device::cpu>;
using Input = Component<const double>;
using Inputs = std::vector<Input>;
using Outputs = std::vector<Component<double>>;
/// A number for each sample and time.
template <class Value>
using PerFrame = nb::ndarray<Value, nb::ndim<2>, nb::device::cpu>;

struct Frame {
  Index sample = 0;
  Index time = 0;
};

template <class Value>
Shape spatial_shape(const Component<Value>& array) {
  const auto extent = [&](int a) { return static_cast<Index>(array.shape(a)); };
  return {extent(2), extent(3), extent(4)};
}

/// Calls copy(array's line, its stride, slab's line) for each line along the last axis in use.
template <class Value, class AnySlab, class Copy>
void for_each_line(const Component<Value>& array, Frame frame, AnySlab& slab, const Copy& copy) {
  stop_if_interrupted();
  const Shape& shape = slab.shape();
  const auto extent = [&](int a) { return static_cast<Index>(array.shape(a)); };
  if (frame.sample >= extent(0) || frame.time >= extent(1) || shape != spatial_shape(array))
    refuse("an array does not have the shape of the geometry. Check {}", Option{"axes"});
  Value* first = array.data() + frame.sample * array.stride(0) + frame.time * array.stride(1);
  const int last = shape[2] > 1 ? 2 : shape[1] > 1 ? 1 : 0;
  auto* line = slab.values().data();
  for (Index i = 0; i < (last > 0 ? shape[0] : 1); ++i) {
    for (Index j = 0; j < (last > 1 ? shape[1] : 1); ++j, line += shape[last]) {
      copy(first + i * array.stride(2) + j * array.stride(3), array.stride(2 + last),
           std::span(line, shape[last]));
    }
  }
}

inline void read(const Input& array, Frame frame, Slab& slab) {
  for_each_line(array, frame, slab, [](const double* from, Index stride, std::span<double> to) {
    for (Index k = 0; k < std::ssize(to); ++k) to[k] = from[k * stride];
  });
}

inline void write(const Slab& slab, Frame frame, const Component<double>& array) {
  for_each_line(array, frame, slab, [](double* to, Index stride, std::span<const double> from) {
    for (Index k = 0; k < std::ssize(from); ++k) to[k * stride] = from[k];
  });
}

inline void read(const Inputs& arrays, Frame frame, Field& field) {
  for (std::size_t c = 0; c < field.size(); ++c) read(arrays.at(c), frame, field[c]);
}

inline void write(const Field& field, Frame frame, const Outputs& arrays) {
  for (std::size_t c = 0; c < field.size(); ++c) write(field[c], frame, arrays.at(c));
}

inline Slab slab_of(const Input& array, Frame frame = {}) {
  Slab slab(Comm::self(), spatial_shape(array));
  read(array, frame, slab);
  return slab;
}

inline Field field_of(const Inputs& arrays, Frame frame, const std::vector<Shape>& shapes) {
  Field field;
  for (const Shape& shape : shapes) field.emplace_back(Comm::self(), shape);
  read(arrays, frame, field);
  return field;
}

/// Names a frame as the programs do, by as much as it takes. The name of a lone frame is empty.
inline std::string frame_name(const Input& array, Frame frame) {
  std::string sample = array.shape(0) > 1 ? fmt::format("sample {}", frame.sample) : "";
  if (array.shape(1) == 1) return sample;
  return fmt::format("{}{}frame {}", sample, sample.empty() ? "" : ", ", frame.time);
}

/// Calls work(frame) for each frame. If there are several, an error names the one at fault.
template <class Work>
void for_each_frame(const Input& array, const Work& work) {
  for (Frame frame; frame.sample < static_cast<Index>(array.shape(0)); ++frame.sample) {
    for (frame.time = 0; frame.time < static_cast<Index>(array.shape(1)); ++frame.time) {
      try {
        work(frame);
      } catch (const Error& error) {
        if (array.shape(0) * array.shape(1) == 1) throw;
        throw Error(error.code(), fmt::format("in sample {}, frame {}: {}", frame.sample,
                                              frame.time, error.what()));
      }
    }
  }
}

}  // namespace divfree::python
