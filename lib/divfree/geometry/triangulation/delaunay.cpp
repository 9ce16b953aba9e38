#include "divfree/geometry/triangulation/delaunay.hpp"

#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <string>
#include <utility>

#include <Eigen/LU>
#include <libqhull_r/libqhull_r.h>

#include "divfree/base/error.hpp"
#include "divfree/base/handle.hpp"

namespace divfree {
namespace {

void release(qhT* qh) {
  int blocks = 0;
  int bytes = 0;
  qh_freeqhull(qh, False);
  qh_memfreeshort(qh, &blocks, &bytes);
  delete qh;
}

/// Returns the edges from the first node as rows. For a triangle, the third row is the unit vector
/// along z.
Eigen::Matrix3d edges(const DelaunayCell& simplex, const std::vector<Point>& points) {
  Eigen::Matrix3d rows = Eigen::Matrix3d::Identity();
  for (int k = 1; k < simplex.size; ++k) {
    for (int a = 0; a < 3; ++a) {
      rows(k - 1, a) = points[simplex.nodes[k]][a] - points[simplex.nodes[0]][a];
    }
  }
  return rows;
}

/// Sets the ball through the nodes. Its centre c, measured from the first node, solves 2 e·c = e·e
/// for each edge e.
void circumscribe(DelaunayCell& simplex, const std::vector<Point>& points) {
  const Eigen::Matrix3d rows = edges(simplex, points);
  Eigen::Vector3d right = rows.rowwise().squaredNorm() / 2;
  if (simplex.size == 3) right[2] = 0;
  const Eigen::Vector3d c = rows.inverse() * right;
  const bool finite = c.allFinite();
  simplex.radius = finite ? c.norm() : std::numeric_limits<float>::max();
  for (int a = 0; a < 3; ++a) simplex.centre[a] = points[simplex.nodes[0]][a] + (finite ? c[a] : 0);
}

/// Moves each point at random. The order of a Cloud's points depends only on their coordinates, and
/// so do the moves.
std::vector<Point> jittered(const Cloud& cloud, double jitter) {
  std::mt19937_64 random(1);
  std::vector<Point> points = cloud.points;
  for (Index i = 0; i < cloud.size(); ++i) {
    for (int a = 0; a < cloud.dimension; ++a) {
      double& x = points[i][a];
      const double move = jitter * (static_cast<double>(random() >> 11) * 0x1p-52 - 1);
      // Points on a side move outwards, so that they stay outside all others.
      if (cloud.sides[i] & 1U << 2 * a) {
        x = -jitter - std::abs(move);
      } else if (cloud.sides[i] & 2U << 2 * a) {
        x = cloud.extent[a] + jitter + std::abs(move);
      } else {
        x += move;
      }
    }
  }
  return points;
}

/// Returns the Delaunay simplices, as the lower facets of the convex hull of the points lifted to a
/// paraboloid.
std::vector<DelaunayCell> lower_hull(const Cloud& cloud, const std::vector<Point>& points) {
  const int dimension = cloud.dimension;
  std::vector<double> coordinates;
  for (const Point& p : points) {
    for (int a = 0; a < dimension; ++a) {
      coordinates.push_back((p[a] - cloud.extent[a] / 2) / cloud.length);
    }
  }
  const Handle<FILE*, std::fclose> silence(std::fopen("/dev/null", "w"));
  if (!silence.valid()) fail("cannot open /dev/null. Check the limit on open files");
  const Handle<qhT*, release> owner(new qhT);
  qhT* const qh = owner;
  qh_zero(qh, silence);
  std::string options = "qhull d Qt Qbb Qz Q12 Q5";
  const int status = qh_new_qhull(qh, dimension, static_cast<int>(cloud.size()), coordinates.data(),
                                  False, options.data(), nullptr, silence);
  if (status == qh_ERRmem) fail("out of memory for {} points. Give fewer", cloud.size());
  if (status != qh_ERRnone) return {};

  std::vector<DelaunayCell> simplices;
  std::vector<int> places(qh->facet_id, -1);
  for (const facetT* facet = qh->facet_list; facet->next != nullptr; facet = facet->next) {
    if (facet->upperdelaunay) continue;
    DelaunayCell simplex{.size = dimension + 1};
    unsigned shared_sides = ~0U;
    bool is_genuine = true;  // The option Qz adds an artificial point above the paraboloid.
    for (int k = 0; k <= dimension && is_genuine; ++k) {
      const int node = qh_pointid(qh, SETelemt_(facet->vertices, k, vertexT)->point);
      is_genuine = 0 <= node && node < cloud.size();
      if (is_genuine) shared_sides &= cloud.sides[node];
      simplex.nodes[k] = node;
      simplex.neighbours[k] = static_cast<int>(SETelemt_(facet->neighbors, k, facetT)->id);
    }
    if (!is_genuine || shared_sides != 0) continue;
    places[facet->id] = static_cast<int>(simplices.size());
    simplices.push_back(simplex);
  }
  for (DelaunayCell& simplex : simplices) {
    for (int k = 0; k <= dimension; ++k) simplex.neighbours[k] = places[simplex.neighbours[k]];
  }
  return simplices;
}

}  // namespace

double volume(const DelaunayCell& simplex, const std::vector<Point>& points) {
  return edges(simplex, points).determinant() / (simplex.size == 3 ? 2 : 6);
}

std::vector<DelaunayCell> delaunay(const Cloud& cloud, double jitter) {
  const std::vector<Point> points = jittered(cloud, jitter);
  std::vector<DelaunayCell> simplices = lower_hull(cloud, points);
  for (DelaunayCell& simplex : simplices) {
    if (volume(simplex, points) < 0) {
      std::swap(simplex.nodes[0], simplex.nodes[1]);
      std::swap(simplex.neighbours[0], simplex.neighbours[1]);
    }
    circumscribe(simplex, points);
  }
  return simplices;
}

}  // namespace divfree
