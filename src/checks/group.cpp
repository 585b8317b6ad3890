#include "checks/group.h"

#include <set>

#include "checks/rows/index_fit.h"

namespace coalcheck::checks {

void set_index(const Group& group, std::span<const Subject* const> accesses, Situation& situation) {
  const Subject& worst = group.subject();
  situation.index = worst.index();
  if (!situation.index) return;
  std::set<int64_t> offsets = {0};
  for (const Subject* other : accesses) {
    if (other->access.op != worst.access.op || other->width != worst.width || !other->index() ||
        lane_terms(*other->index()) != lane_terms(*situation.index)) {
      continue;
    }
    // The copies that finish an unrolled loop are no part of its body.
    if (other->index()->step(Axis::visit) != situation.index->step(Axis::visit)) continue;
    if (const auto distance = worst.distance_to(*other)) offsets.insert(*distance);
  }
  situation.index->start_bytes += *offsets.begin();
  situation.offsets_bytes.clear();
  for (const int64_t offset : offsets) situation.offsets_bytes.push_back(offset - *offsets.begin());
}

}  // namespace coalcheck::checks
