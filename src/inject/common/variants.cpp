#include "inject/common/variants.h"

#include "inject/common/signature.h"

namespace coalcheck::inject {
namespace {

constexpr size_t kMaxVariants = 64;
constexpr uint64_t kSignatureOfTheRest = ~uint64_t{0};

AccessRecord& start_access(RecordId variant, const Place& place, const MeasuredAccess& access,
                           JournalWriter& journal) {
  const std::string_view samples(reinterpret_cast<const char*>(access.samples.data()),
                                 access.samples.size() * sizeof(Request));
  return journal.append(
      AccessRecord{variant, place.offset, access.op, access.space, access.width_bytes, access.form,
                   access.pinned_host, access.splits_sectors, access.buffer_start, access.buffer_bytes},
      {place.cubin, place.function, access.buffer, samples});
}

}  // namespace

Variants::Variant& Variants::variant_for(const Counts& counts, RecordId group, JournalWriter& journal) {
  uint64_t signature = signature_of(counts);
  if (by_signature_.size() >= kMaxVariants && !by_signature_.contains(signature)) {
    signature = kSignatureOfTheRest;
  }
  Variant& variant = by_signature_[signature];
  if (variant.record == nullptr) {
    variant.record = &journal.append(
        VariantRecord{group, signature, 0, signature == kSignatureOfTheRest ? kUnlikeLaunches : 0U});
  }
  return variant;
}

void Variants::add(const Counts& counts, RecordId group, JournalWriter& journal) {
  Variant& variant = variant_for(counts, group, journal);
  const RecordId id = journal.id_of(variant.record);
  for (const auto& [place, access] : counts.accesses) {
    AccessRecord*& record = variant.accesses[{place, access.space}];
    if (record == nullptr) record = &start_access(id, place, access, journal);
    record->traffic += access.traffic;
  }
  for (const auto& [place, omission] : counts.not_judged) {
    if (!variant.not_judged.emplace(place, omission.kind).second) continue;
    journal.append(OmissionRecord{id, place.offset, static_cast<uint64_t>(omission.kind)},
                   {place.cubin, place.function});
  }
  variant.record->caveats |= counts.caveats;
  variant.record->launches += counts.launches;
}

}  // namespace coalcheck::inject
