#pragma once

// Cells on their way between ranks, written as plain numbers.

#include <vector>

#include "divfree/base/exchange.hpp"
#include "divfree/geometry/mesh.hpp"

namespace divfree {

/// Adds a cell to a parcel, with its own number and those of its nodes in the whole mesh.
void pack_cell(const Mesh& mesh, Index cell, std::vector<Index>& parcel);

/// Replaces a mesh's cells by those of the parcels, each once and in the order of their numbers.
/// Within each parcel, the numbers must rise.
void unpack_cells(const Parcels<Index>& parcels, Mesh& mesh);

/// Gives every rank the cells of all their portions. Collective.
void gather_cells(const Comm& comm, Mesh& portion);
/// Drops all the cells of a whole mesh but this rank's even portion.
void keep_portion(const Comm& comm, Mesh& whole);

}  // namespace divfree
