#include "divfree/io/layouts/layout.hpp"

#include <numeric>

#include "divfree/io/layouts/step_members.hpp"

namespace divfree::layouts {
namespace {

std::vector<Layout>& all_layouts() {
  static std::vector<Layout> layouts;
  return layouts;
}

std::vector<Node> nodes_of(const Scope& scope, const std::string& names) {
  std::vector<Node> nodes;
  if (names.empty()) return nodes;
  for (const auto& [file, path] : locate(scope, names)) {
    nodes.push_back(Node::open(file, path));
    if (!nodes.back().is_dataset()) return {};
  }
  return nodes;
}

}  // namespace

Source::Source(const Scope& scope, const ReadOptions& asked)
    : scope(scope),
      asked(asked),
      root(Node::open(scope.file)),
      group(root / scope.group),
      field(nodes_of(scope, asked.field)),
      vector(asked.kind == FieldKind::vector || (asked.kind == FieldKind::any && field.size() > 1)
                 ? field
                 : nodes_of(scope, asked.flow)) {}

Node Source::find(const std::string& name) const {
  const std::vector<Node> nodes = nodes_of(scope, name);
  return nodes.size() == 1 ? nodes[0] : Node();
}

std::string Source::name_of(const Node& node) const {
  // The same path may hold other values in another input file, so the NAME must say which file.
  if (std::ranges::count(scope.beside, node.file()) > 0 && root / node.path())
    return node.file().string() + ':' + node.path();
  const std::string prefix = scope.group == "/" ? "/" : scope.group + "/";
  return node.path().starts_with(prefix) ? node.path().substr(prefix.size()) : node.path();
}

std::vector<std::string> Source::each_name_of(const std::vector<Node>& nodes) const {
  std::vector<std::string> names;
  for (const Node& node : nodes) names.push_back(name_of(node));
  return names;
}

std::vector<Node> Source::arrays_in(const Node& group) const {
  std::vector<Node> homes{group};
  for (const std::filesystem::path& file : scope.beside)
    homes.push_back(Node::open(file) / group.path());
  std::vector<Node> arrays;
  for (const Node& home : homes) {
    for (const std::string& name : names_at_step(home, scope.step)) {
      const Node child = home / name;
      const bool is_new = &home == homes.data() || std::ranges::count(arrays, child) == 0;
      if (is_new && child.has_numbers()) arrays.push_back(child);
    }
  }
  return arrays;
}

Registration::Registration(Layout layout) {
  std::vector<Layout>& layouts = all_layouts();
  layouts.insert(std::ranges::upper_bound(layouts, layout.order, {}, &Layout::order),
                 std::move(layout));
}

const Layout& layout_of(const Source& source) {
  // Some layout is always found, since that of the highest order recognises any file.
  return *std::ranges::find_if(all_layouts(),
                               [&](const Layout& layout) { return layout.recognises(source); });
}

std::string axes_for(const Node& dataset, std::string letters) {
  if (dataset.rank() + 1 == std::ssize(letters)) std::erase(letters, 'c');
  return dataset.rank() == std::ssize(letters) ? letters : "";
}

void order_channels(const Source& source, const std::string& letters, ReadOptions& said) {
  const bool is_whole_vector = source.field.size() == 1 && !source.asked.field.ends_with(']') &&
                               source.asked.kind != FieldKind::scalar &&
                               said.axes->find('c') != std::string::npos;
  if (!is_whole_vector || std::ranges::is_sorted(letters) || source.asked.axes) return;
  std::vector<int> channels(letters.size());
  std::iota(channels.begin(), channels.end(), 0);
  said.field = fmt::format("{}[c={}]", source.asked.field, listed(in_xyz_order(letters, channels)));
}

}  // namespace divfree::layouts
