#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/base/number_type.hpp"
#include "divfree/geometry/halo.hpp"
#include "divfree/metadata/missing_values.hpp"

namespace divfree {

struct NodeColumns;

/// The map from a stored number to its value: value = stored · scale + offset.
struct Scaling {
  double scale = 1;
  double offset = 0;

  [[nodiscard]] double apply(double stored) const { return stored * scale + offset; }
  [[nodiscard]] double undo(double value) const { return (value - offset) / scale; }
  [[nodiscard]] Scaling after(const Scaling& inner) const {
    return {scale * inner.scale, apply(inner.offset)};
  }
  bool operator==(const Scaling&) const = default;
};

/// One HDF5 dataset.
struct StoredArray {
  std::filesystem::path file;
  std::string path;
  std::vector<Index> shape;
  /// A letter for each axis: n (sample), t (time), c (channel), x, y, z, p (point). There may
  /// be several axes n, whose entries the samples count through in the order of storage.
  std::string axes;
  NumberType type = NumberType::float64;
  Scaling packing;  ///< The dataset's scale_factor and add_offset.
  MissingValues missing;
  /// This is added to negative integers if they are marked _Unsigned.
  double unsigned_range = 0;
  std::vector<Index> chunk;  ///< Empty unless it is chunked.
  bool filtered = false;
  /// The other files that hold its data: through external links, or as virtual or external parts.
  std::vector<std::filesystem::path> parts;
  /// A companion may lack some of the field's axes n, or have them in another order. This then has
  /// the field's sample_strides() for each of its own.
  std::vector<Index> borrowed_strides;

  /// Both are 1 for an axis that the dataset does not have. The extent of n is that of all such
  /// axes together, and its chunk is that of the one that runs fastest.
  [[nodiscard]] Index extent(char axis) const;
  [[nodiscard]] Index chunk_extent(char axis) const;
  /// The extent of each axis n.
  [[nodiscard]] std::vector<Index> sample_shape() const;
  /// For each axis n, by how much the number of a sample grows with one step along it.
  [[nodiscard]] std::vector<Index> sample_strides() const;
  /// For each stored axis, the entries that hold some samples, which must fill a box. Along axes
  /// other than n, those are all.
  [[nodiscard]] std::vector<Range> box_of_samples(Range samples) const;
  /// The path and the shape, as in "/u (4, 2, 64, 64)".
  [[nodiscard]] std::string label() const;
};

struct StoredComponent {
  std::size_t array = 0;
  Index channel = 0;
  Scaling scaling;  ///< From unpacked to physical values.
};

struct Frame {
  Index sample = 0;
  Index time = 0;
};

/// A range of times in each of a range of samples.
struct Frames {
  Range samples;
  Range times;

  [[nodiscard]] Index size() const { return samples.size() * times.size(); }
  [[nodiscard]] Frame operator[](Index k) const {
    return {samples.begin + k / times.size(), times.begin + k % times.size()};
  }
  [[nodiscard]] Index position(Frame frame) const {
    return (frame.sample - samples.begin) * times.size() + frame.time - times.begin;
  }
  bool operator==(const Frames&) const = default;
};

/// Where the values of a scalar or vector field are, and how they map to a Field.
struct StoredField {
  std::vector<StoredArray> arrays;
  std::vector<StoredComponent> components;
  /// The letters of the spatial axes in stored order, which is also their order in memory.
  std::string space;
  /// Spatial axes whose coordinates descend, and which are turned round in memory.
  std::array<bool, 3> reversed{};
  /// The frame that is stored first. An axis of extent 1 serves every frame.
  Frame first;
  /// The shape of the axes in `space`, where the datasets hold them flattened as p.
  std::optional<Shape> unflattened;
  /// This is set for values on the nodes of a mesh that is one cell thick. Memory then holds one
  /// value for each column of nodes.
  std::shared_ptr<const NodeColumns> columns;
  /// The stored points that memory leaves out.
  Halo halo;

  [[nodiscard]] Index samples() const { return arrays.front().extent('n'); }
  [[nodiscard]] Index times() const { return arrays.front().extent('t'); }
  /// The stored axis that the ranks share out.
  [[nodiscard]] char first_axis() const { return unflattened ? 'p' : space[0]; }
  [[nodiscard]] Shape shape(std::size_t component) const;
  [[nodiscard]] Shape shape_in_memory(std::size_t component) const;
  /// The number of points of the first component. It is a double, since a file may declare more
  /// than any integer type holds.
  [[nodiscard]] double points() const;
  [[nodiscard]] double precision() const;
  /// The map from a component's stored numbers to its physical values.
  [[nodiscard]] Scaling scaling(std::size_t component) const;
  /// A field of zeros, with the shapes that memory holds. Collective.
  [[nodiscard]] Field make_field(const Comm& comm) const;
  /// A field of zeros with the stored shapes, which differ only with `columns` or a `halo`.
  /// Collective.
  [[nodiscard]] Field make_stored_field(const Comm& comm) const;
};

}  // namespace divfree
