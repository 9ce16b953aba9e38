#include "divfree/run/project/setup.hpp"

#include <cstring>

#include "divfree/domain/cell_state.hpp"
#include "divfree/operators/grid_constraint.hpp"

namespace divfree::project {
namespace {

/// Keeps a copy of the values, and says whether they differ from the last.
bool update(std::optional<Slab>& kept, const Slab* values) {
  if (values == nullptr) return false;
  const bool differs =
      !kept || (values->size() > 0 && std::memcmp(kept->values().data(), values->values().data(),
                                                  values->values().size_bytes()) != 0);
  if (!values->comm().any(differs)) return false;
  if (!kept) kept.emplace(values->comm(), values->shape());
  kept->assign(*values);
  return true;
}

}  // namespace

Setup::Setup(Comm comm, const ProjectOptions& options, bool keeps_multiplier)
    : comm_(std::move(comm)),
      options_(options.common),
      projector_options_{options.tolerance, keeps_multiplier} {}

void Setup::adopt(std::shared_ptr<Constraint> constraint) {
  projector_.reset();
  density_.reset();
  weight_.reset();
  constraint_ = std::move(constraint);
  sparse_ = std::dynamic_pointer_cast<SparseConstraint>(constraint_);
  view_ = constraint_ ? constraint_->point_view() : nullptr;
}

void Setup::use_mesh(const FieldSpec& spec, bool single_precision) {
  if (options_.vtk_stride != 1) refuse("--vtk-stride thins grids, and this is a mesh. Drop it");
  std::shared_ptr<const MeshDomain> mesh;
  comm_.fail_together([&] { mesh = spec.mesh->take(); });
  Discretisation parts = discretise(comm_, *mesh);
  opinion_ = second_opinion(comm_, *mesh);
  if (!options_.vtk.empty()) exporter_ = make_export(comm_, *mesh, single_precision);
  mesh.reset();
  adopt(std::make_shared<SparseConstraint>(std::move(parts)));
  mesh_identity_ = spec.mesh->identity;
}

void Setup::use_case(const FieldSpec& spec, const Task& task, bool single_precision) {
  projector_options_.expect_source = task.has_source();
  const bool is_same =
      spec.mesh ? mesh_identity_ == spec.mesh->identity : domain_ && domain_->grid() == spec.grid;
  if (std::exchange(single_precision_, single_precision) == single_precision && is_same) return;
  adopt(nullptr);
  domain_.reset();
  mesh_identity_.reset();
  states_.reset();
  if (spec.mesh) return use_mesh(spec, single_precision);
  const Domain& domain = domain_.emplace(comm_, spec.grid);
  scheme_ = *task.scheme;
  opinion_ = second_opinion(domain, scheme_);
  if (!options_.vtk.empty()) exporter_ = make_export(domain, options_.vtk_stride, single_precision);
  if (task.is_plain_box(spec)) {
    adopt(std::make_shared<GridConstraint>(domain, scheme_));
  } else if (!spec.mask && !spec.solid) {
    adopt(std::make_shared<SparseConstraint>(discretise(domain, scheme_, nullptr)));
  }
}

void Setup::use_obstacles(const Slab* states) {
  if (!update(states_, states)) return;
  adopt(nullptr);
  adopt(std::make_shared<SparseConstraint>(discretise(*domain_, scheme_, states)));
}

void Setup::use_medium(const Slab* density, const Slab* weight) {
  const bool new_density = update(density_, density);
  if (update(weight_, weight) || new_density) {
    sparse_->set_medium(density, weight);
    if (projector_) projector_->refresh();
  }
  if (!projector_) projector_.emplace(constraint_, projector_options_);
}

bool Setup::counts_point(Index position) const {
  if (states_) return states_->values()[position] == static_cast<double>(CellState::fluid);
  return domain_ || sparse_->counts(position);
}

}  // namespace divfree::project
