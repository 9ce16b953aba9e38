#include "divfree/geometry/value_graph.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace divfree {

ValueGraph::ValueGraph(const MeshDomain& domain)
    : domain_(domain), neighbours_(domain.held_values().size()), is_in_patch_(neighbours_.size()) {
  const HeldItems& values = domain.held_values();
  for (const auto& [low, high] : domain.neighbours()) {
    neighbours_[low].push_back(high);
    neighbours_[high].push_back(low);
  }
  for (Index value = 0; value < values.size(); ++value) {
    vertices_.push_back({values.number(value), domain.position(value), values.owner(value)});
    has_all_neighbours_.push_back(values.owns(value));
  }
}

bool ValueGraph::add_ring(std::vector<Index>& patch, std::size_t& inner) const {
  for (const Index vertex : patch) is_in_patch_[vertex] = true;
  for (const std::size_t end = patch.size(); inner < end; ++inner) {
    for (const Index other : neighbours_[patch[inner]]) {
      if (!is_in_patch_[other]) patch.push_back(other);
      is_in_patch_[other] = true;
    }
  }
  for (const Index vertex : patch) is_in_patch_[vertex] = false;
  return inner < patch.size();
}

void ValueGraph::reach(std::vector<Index> centres, std::size_t size) {
  if (domain_.comm().size() == 1) return;
  std::vector<Index> patch;
  while (domain_.comm().any(!centres.empty())) {
    std::vector<Index> lacking;
    const auto is_reached = [&](Index centre) {
      patch.assign(1, centre);
      for (std::size_t inner = 0; inner < patch.size() && patch.size() < size;) {
        const std::size_t before = lacking.size();
        std::ranges::copy_if(std::span(patch).subspan(inner), std::back_inserter(lacking),
                             [&](Index vertex) { return !has_all_neighbours_[vertex]; });
        if (lacking.size() > before) return false;
        add_ring(patch, inner);
      }
      return true;
    };
    std::erase_if(centres, is_reached);
    make_distinct(lacking);
    fetch_neighbours(lacking);
  }
}

void ValueGraph::fetch_neighbours(const std::vector<Index>& vertices) {
  const Comm& comm = domain_.comm();
  Parcels<Index> asked(comm.size());
  for (const Index vertex : vertices) asked[vertices_[vertex].owner].push_back(number(vertex));
  asked = swap_parcels(comm, std::move(asked));

  // An answer is the vertex itself, which marks the start, and then its neighbours.
  constexpr int start = -1;
  Parcels<Vertex> answers(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (const Index number : asked[rank]) {
      const Index vertex = domain_.held_values().within({number, number + 1}).begin;
      answers[rank].push_back({number, {}, start});
      for (const Index other : neighbours_[vertex]) answers[rank].push_back(vertices_[other]);
    }
  }
  for (const std::vector<Vertex>& parcel : swap_parcels(comm, std::move(answers))) {
    Index centre = 0;
    for (const Vertex& entry : parcel) {
      const Index vertex = find_or_add(entry);
      if (entry.owner == start) {
        centre = vertex;
        neighbours_[centre].clear();
        has_all_neighbours_[centre] = true;
      } else {
        neighbours_[centre].push_back(vertex);
      }
    }
  }
}

Index ValueGraph::find_or_add(const Vertex& vertex) {
  const Range held = domain_.held_values().within({vertex.number, vertex.number + 1});
  if (!held.empty()) return held.begin;
  const auto [entry, is_new] = fetched_.try_emplace(vertex.number, std::ssize(vertices_));
  if (is_new) {
    vertices_.push_back(vertex);
    neighbours_.emplace_back();
    has_all_neighbours_.push_back(false);
    is_in_patch_.push_back(false);
  }
  return entry->second;
}

std::vector<Index> owned_values(const MeshDomain& domain) {
  std::vector<Index> owned;
  for (Index value = 0; value < domain.held_values().size(); ++value) {
    if (domain.held_values().owns(value)) owned.push_back(value);
  }
  return owned;
}

}  // namespace divfree
