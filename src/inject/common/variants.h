#pragma once

#include <map>
#include <set>

#include "inject/journal/counts.h"
#include "inject/journal/writer.h"

namespace coalcheck::inject {

// The counted launches of one group, summed in the journal by their pattern of accesses. Not for several
// threads at once.
class Variants {
 public:
  void add(const Counts& counts, RecordId group, JournalWriter& journal);

 private:
  struct Variant {
    VariantRecord* record = nullptr;
    std::map<std::pair<Place, Space>, AccessRecord*> accesses;
    std::set<std::pair<Place, OmissionKind>> not_judged;
  };

  Variant& variant_for(const Counts& counts, RecordId group, JournalWriter& journal);

  std::map<uint64_t, Variant> by_signature_;
};

}  // namespace coalcheck::inject
