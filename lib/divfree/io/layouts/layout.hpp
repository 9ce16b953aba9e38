#pragma once

// Internal: what a layout is. Each is one file that defines a Registration.

#include <functional>

#include <fmt/ranges.h>

#include "divfree/io/layouts/node.hpp"
#include "divfree/io/names.hpp"
#include "divfree/io/read_options.hpp"
#include "divfree/metadata/coordinates.hpp"

namespace divfree::layouts {

/// What a layout looks at: one group of one input file, and what is already known of it.
struct Source {
  Source(const Scope& scope, const ReadOptions& asked);

  /// The dataset that a NAME stands for, or a false Node if there is none.
  [[nodiscard]] Node find(const std::string& name) const;
  [[nodiscard]] std::string name_of(const Node& node) const;
  [[nodiscard]] std::vector<std::string> each_name_of(const std::vector<Node>& nodes) const;
  /// The NAMEs of some datasets, joined by commas.
  [[nodiscard]] std::string names_of(const std::vector<Node>& nodes) const {
    return fmt::format("{}", fmt::join(each_name_of(nodes), ","));
  }
  /// The datasets of numbers in a group, here and in the files that stand beside this one.
  [[nodiscard]] std::vector<Node> arrays_in(const Node& group) const;
  /// Whether the program takes the field for a vector, or has one beside it.
  [[nodiscard]] bool has_vector() const { return !vector.empty(); }

  const Scope& scope;
  const ReadOptions& asked;
  Node root, group;
  /// The datasets of `asked.field`, and those of the vector, which is the field or the flow beside
  /// it.
  std::vector<Node> field, vector;
};

/// A convention for laying fields out in HDF5. A layout reads only metadata, and answers with
/// settings, over which the user's own take precedence. It refuses whatever it knows to be
/// unusable.
struct Layout {
  std::string name;
  /// Of the layouts that recognise a source, the one of lowest order reads it.
  int order = 0;
  std::function<bool(const Source&)> recognises;
  /// Returns the NAMEs of `asked.quantity`, or nothing if they are not clear.
  std::function<std::string(const Source&)> find_field;
  /// Puts what the layout knows of `source.field` into `said`.
  std::function<void(const Source&, ReadOptions& said)> describe;
  /// Returns a pattern for --each, if the samples are groups.
  std::function<std::string(const Source&)> find_groups;
};

struct Registration {
  explicit Registration(Layout layout);
};
[[nodiscard]] const Layout& layout_of(const Source& source);

/// A list with commas, as a NAME or a message has it.
template <class Range>
[[nodiscard]] std::string listed(const Range& entries) {
  return fmt::format("{}", fmt::join(entries, ","));
}

/// The letters with or without c, whichever fits the dataset; empty if neither does.
[[nodiscard]] std::string axes_for(const Node& dataset, std::string letters);
/// Reorders values from the order of `letters` to x, y, z order.
template <class Value>
[[nodiscard]] std::vector<Value> in_xyz_order(const std::string& letters,
                                              const std::vector<Value>& values) {
  std::vector<Value> sorted;
  for (const char letter : {'x', 'y', 'z'}) {
    if (const std::size_t at = letters.find(letter); at < values.size())
      sorted.push_back(values[at]);
  }
  return sorted;
}
/// If a vector's channels follow its axes, `letters`, this selects them in x, y, z order.
void order_channels(const Source& source, const std::string& letters, ReadOptions& said);

}  // namespace divfree::layouts
