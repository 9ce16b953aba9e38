#include "divfree/operators/grid/poles.hpp"

#include <algorithm>
#include <cmath>

namespace divfree {
namespace {

/// Calls visit(place, column) for this rank's entries of one row of latitude, in an array of so
/// many rows and columns.
template <class Visit>
void for_each_in_row(const Comm& comm, bool is_longitude_first, Index rows, Index columns,
                     Index row, const Visit& visit) {
  const Range own = even_share(is_longitude_first ? columns : rows, comm.size(), comm.rank());
  for (Index i = 0; i < columns; ++i) {
    if (!own.contains(is_longitude_first ? i : row)) continue;
    visit(is_longitude_first ? (i - own.begin) * rows + row : (row - own.begin) * columns + i, i);
  }
}

/// The place in Vectors, or in any other pair for each pole, of a pole's first number.
std::size_t first_of(int pole) { return pole == 0 ? 0 : 2; }

}  // namespace

double Poles::Entry::east(const Vectors& vectors) const {
  return vectors.at(first_of(pole) + 1) * cosine - vectors.at(first_of(pole)) * sine;
}

double Poles::Entry::north(const Vectors& vectors) const {
  const double outward =
      vectors.at(first_of(pole)) * cosine + vectors.at(first_of(pole) + 1) * sine;
  return pole == 0 ? outward : -outward;
}

Poles::Poles(const Domain& domain, std::span<const AxisOperator> axes,
             const std::vector<bool>& counts, const std::vector<bool>& has_balance)
    : comm_(domain.comm()), is_longitude_first_(domain.grid().curved_axis() == 1) {
  const int along = is_longitude_first_ ? 0 : 1;
  const Axis& longitude = domain.grid().axes[along];
  const AxisOperator& round = axes[along];
  const AxisOperator& up = axes[1 - along];
  const Index points = up.difference.columns();
  const std::vector<double> widths = round.area.row_sums();
  const Index columns = round.rows();
  for (const int pole : {0, 1}) {
    if (!up.ends.at(pole).is_pole_row) continue;
    const auto entry = [&](Index place, Index i, double weight) {
      const double angle = longitude.points()[i] * degree;
      return Entry{place, pole, weight, std::cos(angle), std::sin(angle)};
    };
    double total = 0;
    for_each_in_row(comm_, is_longitude_first_, points, longitude.size(), pole * (points - 1),
                    [&](Index place, Index i) {
                      if (!counts.empty() && !counts[place]) return;
                      values_.push_back(entry(place, i, round.tangential_weights[i]));
                      total += values_.back().weight;
                    });
    total = comm_.sum(total);
    for (Entry& value : values_) value.weight /= value.pole == pole ? total : 1;

    const Index cap = pole * (up.rows() - 1);
    double count = 0;
    for_each_in_row(comm_, is_longitude_first_, up.rows(), columns, cap, [&](Index place, Index i) {
      if (!has_balance.empty() && !has_balance[place]) return;
      wedges_.push_back(entry(place, i, i % 2 == 0 ? 1 : -1));
      ++count;
    });
    wedge_counts_.at(pole) = comm_.sum(count);
    is_whole_.at(pole) =
        longitude.is_periodic() && wedge_counts_.at(pole) == static_cast<double>(columns);
    for (Entry& wedge : wedges_) {
      if (wedge.pole == pole && (!is_whole_.at(pole) || columns % 2 == 1)) wedge.weight = 0;
    }

    const double inflow = pole == 0 ? -up.edge_girths.front() / 2 : up.edge_girths.back() / 2;
    for_each_in_row(
        comm_, is_longitude_first_, up.rows(), columns, pole == 0 ? 1 : cap - 1,
        [&](Index place, Index i) { rings_.push_back(entry(place, i, inflow * widths[i])); });
  }
}

Poles::Vectors Poles::fit(std::span<const double> first, std::span<const double> second) const {
  const std::span<const double> u = is_longitude_first_ ? first : second;
  const std::span<const double> v = is_longitude_first_ ? second : first;
  Vectors vectors{};
  for (const auto& [place, pole, weight, cosine, sine] : values_) {
    const double outward = pole == 0 ? v[place] : -v[place];
    vectors.at(first_of(pole)) += weight * (outward * cosine - u[place] * sine);
    vectors.at(first_of(pole) + 1) += weight * (outward * sine + u[place] * cosine);
  }
  comm_.sum_each(vectors);
  return vectors;
}

void Poles::join_vectors(std::span<double> first, std::span<double> second) const {
  const Vectors vectors = fit(first, second);
  for (const Entry& value : values_) {
    (is_longitude_first_ ? first : second)[value.place] = value.east(vectors);
    (is_longitude_first_ ? second : first)[value.place] = value.north(vectors);
  }
}

void Poles::join_scalar(std::span<double> values) const {
  std::array<double, 2> means{};
  for (const Entry& value : values_) means.at(value.pole) += value.weight * values[value.place];
  comm_.sum_each(means);
  for (const Entry& value : values_) values[value.place] = means.at(value.pole);
}

std::vector<double> Poles::joined_wedges(std::span<const double> balance) const {
  std::array<double, 4> sums{};
  for (const Entry& wedge : wedges_) {
    sums.at(first_of(wedge.pole)) += balance[wedge.place];
    sums.at(first_of(wedge.pole) + 1) += wedge.weight * balance[wedge.place];
  }
  comm_.sum_each(sums);
  std::vector<double> joined(wedges_.size());
  std::ranges::transform(wedges_, joined.begin(), [&](const Entry& wedge) {
    return (sums.at(first_of(wedge.pole)) + wedge.weight * sums.at(first_of(wedge.pole) + 1)) /
           wedge_counts_.at(wedge.pole);
  });
  return joined;
}

void Poles::join_caps(std::span<double> balance) const {
  const std::vector<double> joined = joined_wedges(balance);
  for (std::size_t k = 0; k < joined.size(); ++k) balance[wedges_[k].place] = joined[k];
}

bool Poles::has_split_cap(std::span<const double> balance) const {
  const std::vector<double> joined = joined_wedges(balance);
  bool is_split = false;
  for (std::size_t k = 0; k < joined.size(); ++k) {
    is_split =
        is_split || std::abs(balance[wedges_[k].place] - joined[k]) > 1e-12 * std::abs(joined[k]);
  }
  return comm_.any(is_split);
}

std::vector<Index> Poles::wedges_of_partial_caps() const {
  std::vector<Index> places;
  for (const Entry& wedge : wedges_) {
    if (!is_whole_.at(wedge.pole)) places.push_back(wedge.place);
  }
  return places;
}

void Poles::add_inflow(const Vectors& vectors, std::span<double> balance) const {
  for (const Entry& ring : rings_) balance[ring.place] += ring.weight * ring.north(vectors);
}

}  // namespace divfree
