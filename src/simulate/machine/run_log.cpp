#include "simulate/machine/run_log.h"

#include <algorithm>

namespace coalcheck::simulate {

void RunLog::merge(const RunLog& other) {
  for (size_t place = 0; place < unjudged.size(); ++place) {
    if (!unjudged[place]) unjudged[place] = other.unjudged[place];
  }
  for (size_t region = 0; region < extents_bytes.size(); ++region) {
    extents_bytes[region] = std::max(extents_bytes[region], other.extents_bytes[region]);
  }
  for (size_t op = 0; op < steered_by_missing_data.size(); ++op) {
    steered_by_missing_data[op] |= other.steered_by_missing_data[op];
  }
  branch_sources |= other.branch_sources;
  children.insert(children.end(), other.children.begin(), other.children.end());
  tail_children.insert(tail_children.end(), other.tail_children.begin(), other.tail_children.end());
  steered_by_other_block |= other.steered_by_other_block;
  steps += other.steps;
  most_steps = std::max(most_steps, other.most_steps);
  work += other.work;
  strayed |= other.strayed;
  printed |= other.printed;
}

}  // namespace coalcheck::simulate
