// Findings for lanes that leave gaps by some rule. What to do depends on who uses the bytes in the gaps: the
// same thread, its neighbours, another block, or nobody. So all accesses to the buffer are looked at
// together.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "checks/group.h"
#include "checks/rows/index_fit.h"
#include "checks/thresholds.h"

namespace coalcheck::checks {
namespace {

using Kind = Situation::Kind;

// One access's share of a stretch.
struct Part {
  const Subject* subject;
  int64_t offset;     // From the worst access of the group.
  int64_t loop_step;  // Zero unless a loop moves it within the stretch.
  int64_t trips;
};

// How often each warp executes an access, on average.
int64_t trips_of(const Subject& subject) {
  const MeasuredLaunch& launch = subject.launch;
  const double launches_or_blocks = static_cast<double>(std::max<uint64_t>(launch.coverage.counted, 1));
  const double blocks =
      launches_or_blocks *
      static_cast<double>(launch.coverage.unit == Coverage::Unit::blocks ? 1 : launch.grid.volume());
  const uint64_t warps_each = (launch.block.volume() + kWarpSize - 1) / kWarpSize;
  return static_cast<int64_t>(std::ceil(static_cast<double>(subject.access.traffic.requests) / blocks /
                                        static_cast<double>(warps_each)));
}

// How the elements of a thread's own run depend on each other, as far as addresses can tell.
enum class Dependence {
  none,     // Each array is read or written once, element for element, so any thread may take any element.
  summary,  // The thread also has values of its own, or goes over the run again, as for a sum.
  chain,    // It reads back what it wrote for an earlier element.
};

Dependence dependence_in(std::span<const Judged> kernel, int64_t stretch_bytes) {
  std::map<std::pair<std::string, Op>, uint64_t> requests;
  std::map<std::pair<std::string, Op>, int64_t> starts;
  bool has_own_values = false;
  for (const Judged& judged : kernel) {
    const MeasuredAccess& access = judged.subject->access;
    const std::optional<Index>& index = judged.subject->index();
    if (access.space != Space::global) continue;
    if (judged.verdict != Verdict::uncoalesced) {
      has_own_values |= !index || index->step(Axis::thread_x) != 0;
      continue;
    }
    requests[{access.buffer, access.op}] += access.traffic.requests;
    if (!index) continue;
    int64_t& start = starts.try_emplace({access.buffer, access.op}, index->start_bytes).first->second;
    start = std::min(start, index->start_bytes);
  }
  for (const auto& [kind, start] : starts) {
    const auto read = starts.find({kind.first, Op::load});
    if (kind.second == Op::store && read != starts.end() && read->second < start &&
        start - read->second < stretch_bytes) {
      return Dependence::chain;
    }
  }
  const bool writes =
      std::ranges::any_of(requests, [](const auto& each) { return each.first.second != Op::load; });
  const bool one_for_one = std::ranges::all_of(
      requests, [&](const auto& each) { return each.second == requests.begin()->second; });
  return writes && one_for_one && !has_own_values ? Dependence::none : Dependence::summary;
}

class Gaps {
 public:
  Gaps(const Group& group, Diagnosis& diagnosis)
      : worst_(group.subject()),
        width_(worst_.width),
        diagnosis_(diagnosis),
        situation_(diagnosis.situation) {
    const Stretch stretch = stretch_of(group.worst());
    size_ = situation_.stretch_bytes = std::abs(stretch.step_bytes);
    situation_.lanes_per_stretch = stretch.lanes;
    terms_ = terms_of(worst_);
    for (const Judged* member : group.members) add_part(*member->subject);
    if (stretch.lanes > 1) add_fine_parts(group);
    measure_use();
    std::vector<const Subject*> subjects;
    subjects.reserve(parts_.size());
    for (const Part& part : parts_) subjects.push_back(part.subject);
    set_index(group, subjects, situation_);
    const LaneMap map(*group.worst().shown, worst_.launch.block, worst_.access.width_bytes);
    situation_.runs = std::ssize(map.runs);
    situation_.run_bytes = std::ranges::max(map.runs, {}, &Run::size_bytes).size_bytes;
    find_row_axis();
  }

  void diagnose(std::span<const Judged> kernel) {
    if (situation_.lanes_per_stretch > 1) {
      shared_stretches();
    } else if (is_struct()) {
      records();
    } else if (situation_.parts > 1 && !takes_columns()) {
      own_elements(kernel);
    } else {
      unused_gaps(kernel);
    }
  }

 private:
  std::vector<Term> terms_of(const Subject& subject) const {
    return subject.index() ? lane_terms(*subject.index(), situation_.lanes_per_stretch) : std::vector<Term>{};
  }

  void add_part(const Subject& subject) {
    const std::optional<int64_t> offset = &subject == &worst_ ? 0 : worst_.distance_to(subject);
    if (!offset) return;
    const int64_t step = std::abs(subject.visit_step().value_or(0));
    const bool loops = step != 0 && step < size_;
    parts_.push_back({&subject, *offset, loops ? step : 0,
                      loops ? std::clamp<int64_t>(trips_of(subject), 2, size_ / step + 1) : 1});
  }

  // A field that all lanes of a record share may be coalesced, and still belongs to the record.
  void add_fine_parts(const Group& group) {
    for (const Subject* subject : group.on_buffer) {
      if (subject->access.traffic.excess_bytes() != 0 || terms_.empty()) continue;
      const std::vector<Term> terms = terms_of(*subject);
      if (terms.empty() || terms.back() != terms_.back()) continue;
      fine_bytes_ += subject->width * distinct_lanes(*subject);
    }
  }

  // The different addresses that the lanes of one stretch have in a request.
  int64_t distinct_lanes(const Subject& subject) const {
    int64_t count = 1;
    const std::vector<Term> terms = terms_of(subject);
    for (size_t n = 0; n + 1 < terms.size(); ++n) count *= terms[n].step_bytes != 0 ? terms[n].modulus : 1;
    return count;
  }

  // Loads and stores of one field count once, and so do the same fields of other stretches.
  void measure_use() {
    std::map<int64_t, const Part*> by_place;
    for (const Part& part : parts_) {
      const Part*& known = by_place[(part.offset % size_ + size_) % size_];
      if (known == nullptr || known->subject->width * known->trips < part.subject->width * part.trips) {
        known = &part;
      }
    }
    bool loops = false;
    int64_t covered_to = 0;
    for (const auto& [place, part] : by_place) {
      if (place < covered_to) continue;
      covered_to = place + part->subject->width;
      situation_.parts += part->trips;
      situation_.used_bytes += part->trips * part->subject->width *
                               (situation_.lanes_per_stretch > 1 ? distinct_lanes(*part->subject) : 1);
      mixed_widths_ |= part->subject->width != width_;
      loops |= part->loop_step != 0;
    }
    situation_.used_bytes += std::clamp<int64_t>(size_ - situation_.used_bytes, 0, fine_bytes_);
    if (situation_.used_bytes > size_) {  // An outer loop goes over the stretch again.
      situation_.parts = std::max<int64_t>(1, situation_.parts * size_ / situation_.used_bytes);
      situation_.used_bytes = size_;
    }
    // A loop's trips are an average over all warps, so they are exact only if they come out at the whole
    // stretch.
    situation_.use_is_exact = !loops || situation_.used_bytes == size_;
  }

  void find_row_axis() {
    if (!worst_.index()) return;
    for (const Term& term : worst_.index()->terms) {
      const bool between_warps =
          term.axis != Axis::visit && (term.axis != Axis::thread_x || term.divisor >= kWarpSize);
      const bool goes_on =
          std::abs(term.step_bytes) == width_ || std::abs(term.step_bytes) == situation_.run_bytes;
      if (between_warps && goes_on && !situation_.row_axis) situation_.row_axis = term.axis;
    }
  }

  // Whether a thread takes a few single elements of a long row, as at its two ends.
  bool takes_columns() const {
    return size_ > kLargestRecordBytes && situation_.use_is_exact && situation_.used_bytes <= kSectorBytes &&
           std::ranges::any_of(parts_,
                               [](const Part& part) { return std::abs(part.offset) > kLargestRecordBytes; });
  }

  bool uses_most() const {
    return static_cast<double>(situation_.used_bytes) >= kMostOfStretch * static_cast<double>(size_);
  }

  // The declaration settles it. Without one, only parts of different sizes show a struct.
  bool is_struct() const {
    const Declaration& declaration = situation_.declaration;
    if (declaration.kind == Declaration::Kind::unknown) return mixed_widths_ && size_ <= kLargestRecordBytes;
    if (declaration.kind == Declaration::Kind::vector) return size_ == declaration.element_bytes;
    return declaration.is_struct() &&
           (size_ <= kLargestRecordBytes || (!situation_.row_axis && situation_.parts < kWarpSize));
  }

  // Whether each thread's parts fall into aligned pieces of `bytes`, so that fewer and wider accesses can
  // move them. A load may take bytes that it doesn't need, but a store must fill its piece.
  bool fits_vectors(int64_t bytes) const {
    if (size_ % bytes != 0 || !worst_.index()) return false;
    for (const Term& term : worst_.index()->terms) {
      if (term.axis != Axis::visit && term.step_bytes % bytes != 0) return false;
    }
    const int64_t start = (worst_.index()->start_bytes % bytes + bytes) % bytes;
    std::map<std::pair<Op, int64_t>, std::set<int64_t>> pieces;  // The bytes that are used of each.
    for (const Part& part : parts_) {
      const Subject& subject = *part.subject;
      if (subject.access.op == Op::atomic || subject.access.form != Form::plain || subject.width > bytes) {
        return false;
      }
      if (!subject.index() || terms_of(subject) != terms_) return false;
      for (int64_t trip = 0; trip < std::min(part.trips, bytes); ++trip) {
        const int64_t at = start + part.offset + trip * part.loop_step;
        const int64_t within = (at % bytes + bytes) % bytes;
        for (int64_t byte = 0; byte < subject.width; ++byte) {
          pieces[{subject.access.op, at - within}].insert(within + byte);
        }
      }
    }
    return std::ranges::all_of(pieces, [&](const auto& piece) {
      const int64_t used = std::ssize(piece.second);
      return used == bytes || (piece.first.first == Op::load && 2 * used > bytes);
    });
  }

  void propose_vectors(int64_t above_bytes = 0) {
    for (int64_t bytes = kWidestAccessBytes; bytes > std::max(width_, above_bytes); bytes /= 2) {
      if (!fits_vectors(bytes)) continue;
      return diagnosis_.propose(Change::widen, {edit::Vectorize{static_cast<uint32_t>(bytes)}});
    }
  }

  // A pixel of three bytes fits no vector, but four of them are three words.
  void propose_coarsening() {
    if (width_ >= kBankBytes || mixed_widths_ || situation_.parts != 3 || situation_.used_bytes != size_ ||
        situation_.op == Op::atomic) {
      return;
    }
    diagnosis_.propose(Change::coarsen, {edit::Coarsen{static_cast<uint32_t>(kBankBytes / width_)}});
  }

  // A block can copy its stretches as words if they adjoin, fit in shared memory, and start on a word.
  void propose_staging() {
    const bool atomic =
        std::ranges::any_of(parts_, [](const Part& part) { return part.subject->access.op == Op::atomic; });
    const int64_t block_bytes =
        static_cast<int64_t>(situation_.block.volume()) / situation_.lanes_per_stretch * size_;
    if (atomic || !uses_most() || block_bytes > kStaticSharedBytes) return;
    // A record of under a word takes more instructions to stage than it saves.
    if (situation_.lanes_per_stretch == 1 && size_ <= kBankBytes) return;
    // Lanes that lie a multiple of a sector apart would queue at the banks as they now do at L1.
    if (!situation_.stores && situation_.lanes_per_stretch == 1 && size_ % kSectorBytes == 0) return;
    const bool adjoin = situation_.block.volume() == situation_.block.x && worst_.index() &&
                        worst_.index()->x_spans_blocks && !terms_.empty() && terms_.back().modulus == 0 &&
                        terms_.back().divisor == situation_.lanes_per_stretch &&
                        block_bytes % kBankBytes == 0;
    const bool takes_others = std::ranges::any_of(parts_, [&](const Part& part) {
      return std::abs(part.offset) >= size_ || std::abs(part.subject->visit_step().value_or(0)) >= size_;
    });
    if (!adjoin || takes_others) return diagnosis_.propose(Change::stage_runs, {edit::Regroup{true}});
    diagnosis_.propose(Change::stage_records, {edit::StageWords{static_cast<uint32_t>(size_)}});
  }

  void records() {
    diagnosis_.cause = Cause::struct_field;
    situation_.kind = Kind::records;
    const bool is_own = situation_.declaration.kind != Declaration::Kind::library_record;
    // A struct is already aligned to its widest field.
    const Part& widest =
        *std::ranges::max_element(parts_, {}, [](const Part& part) { return part.subject->width; });
    if (is_own && size_ <= kLargestRecordBytes) propose_vectors(widest.subject->width);
    propose_coarsening();
    propose_staging();
    if (!is_own) return;
    diagnosis_.propose(Change::split_fields, {edit::Pack{}});
    // The compiler doesn't write a struct's padding, so padded stores would leave every sector partly
    // written.
    const auto size = static_cast<uint32_t>(size_);
    if (size_ < kWidestAccessBytes && !std::has_single_bit(size) && situation_.used_bytes == size_ &&
        !situation_.stores) {
      diagnosis_.propose(Change::pad_record,
                         {edit::Pad{size, std::bit_ceil(size) - size}, edit::Vectorize{std::bit_ceil(size)}});
    }
  }

  void own_elements(std::span<const Judged> kernel) {
    diagnosis_.cause = Cause::chunk_per_thread;
    situation_.kind = Kind::own_elements;
    const Dependence dependence = dependence_in(kernel, size_);
    // A run of a few lines would leave many of a warp's lanes idle, and vectors serve it as well.
    const bool is_long =
        situation_.parts >= kWarpSize && (size_ > kLargestRecordBytes || !fits_vectors(kWidestAccessBytes));
    // Three elements are a point or a pixel, whose parts belong together.
    if (dependence == Dependence::none && situation_.used_bytes == size_ && situation_.parts != 3) {
      diagnosis_.propose(Change::interleave, {edit::Regroup{}});
    } else if (is_long && dependence != Dependence::chain) {
      diagnosis_.propose(Change::warp_for_each_run, {edit::Regroup{}});
    }
    propose_vectors();
    if (!is_long) {
      propose_coarsening();
      propose_staging();
    } else if (situation_.op != Op::atomic &&
               situation_.block.x * (kWarpSize + 1) * width_ <= kStaticSharedBytes) {
      diagnosis_.propose(Change::stage_slices, {edit::Regroup{true}});
    }
    // One wide access each keeps the code closest to what it is.
    const auto widen = std::ranges::find(situation_.proposals, Change::widen, &Proposal::change);
    if (widen != situation_.proposals.end() &&
        (size_ <= kWidestAccessBytes || (size_ <= kLargestRecordBytes && dependence != Dependence::none))) {
      std::rotate(situation_.proposals.begin(), widen, widen + 1);
    }
    if (terms_.size() <= 1) {
      diagnosis_.propose(size_ > kLargestElementBytes ? Change::store_transposed : Change::split_fields,
                         {edit::Pack{}});
    }
  }

  // Whether some other access is fine only because the lanes don't go along this one's rows.
  bool is_transpose(std::span<const Judged> kernel) const {
    return std::ranges::any_of(kernel, [&](const Judged& judged) {
      const Subject& other = *judged.subject;
      return judged.verdict == Verdict::coalesced &&
             other.access.traffic.requests * kMinorAccessRatio > worst_.access.traffic.requests &&
             other.index() && other.index()->step(Axis::thread_x) == other.width;
    });
  }

  void unused_gaps(std::span<const Judged> kernel) {
    diagnosis_.cause = Cause::strided;
    situation_.kind = Kind::unused_gaps;
    if (situation_.row_axis && is_transpose(kernel)) {
      diagnosis_.propose(Change::stage_tile, {edit::Regroup{true}});
    } else if (situation_.row_axis) {
      diagnosis_.propose(Change::lanes_along_row, {edit::Pack{}});
    }
    diagnosis_.propose(
        situation_.row_axis || size_ > kLargestRecordBytes ? Change::store_transposed : Change::pack,
        {edit::Pack{}});
  }

  // In the operands of mma and wmma, four neighbouring lanes hold pairs of elements of one row, of eight
  // rows.
  bool is_fragment() const {
    if (worst_.access.form == Form::fragment) return true;
    if (terms_.size() != 2 || terms_[0].modulus != 4 || terms_[0].step_bytes == 0) return false;
    if (terms_[1].modulus == 0 && worst_.launch.block.x > kWarpSize) return false;  // Each warp has its own.
    return std::ranges::any_of(
        parts_, [&](const Part& part) { return 2 * std::abs(part.offset) == terms_[0].step_bytes; });
  }

  void shared_stretches() {
    const bool within_stretch =
        std::ranges::all_of(terms_, [&](const Term& term) { return std::abs(term.step_bytes) <= size_; });
    diagnosis_.cause = Cause::runs;
    if (within_stretch && size_ <= kLargestRecordBytes && (is_struct() || uses_most()) &&
        (is_struct() || !is_fragment())) {
      situation_.kind = Kind::packed_records;
      propose_staging();
      if (!situation_.declaration.is_struct()) propose_vectors();
      if (!uses_most()) diagnosis_.propose(Change::split_fields, {edit::Pack{}});
      return;
    }
    situation_.kind = is_fragment() ? Kind::fragment : Kind::runs;
    propose_vectors();
    if (situation_.kind == Kind::runs && situation_.row_axis) {
      diagnosis_.propose(Change::lanes_along_row, {edit::Pack{}});
    }
    if (situation_.op != Op::atomic) diagnosis_.propose(Change::stage_runs, {edit::Regroup{true}});
    if (situation_.kind == Kind::runs && !situation_.row_axis && situation_.parts == 1 && worst_.index() &&
        worst_.index()->complete) {
      diagnosis_.propose(Change::pack, {edit::Pack{}});
    }
  }

  const Subject& worst_;
  const int64_t width_;
  Diagnosis& diagnosis_;
  Situation& situation_;
  int64_t size_ = 0;  // Of a stretch, in bytes.
  std::vector<Term> terms_;
  std::vector<Part> parts_;
  int64_t fine_bytes_ = 0;
  bool mixed_widths_ = false;
};

}  // namespace

Stretch stretch_of(const Judged& judged) {
  if (!judged.explanation) return {};
  const auto* spaced = std::get_if<evidence::Spaced>(&judged.explanation->evidence);
  if (spaced == nullptr) {
    // Consecutive lanes whose rows are structs share packed records, which no pitch may pull apart.
    const auto row_bytes = static_cast<int64_t>(judged.explanation->row_bytes);
    if (row_bytes == 0 || row_bytes > kLargestRecordBytes ||
        judged.subject->declaration().kind != Declaration::Kind::record || !judged.subject->index()) {
      return {};
    }
    const std::vector<Term> terms = lane_terms(*judged.subject->index(), kWarpSize);
    return terms.size() > 1 && terms.back().step_bytes == row_bytes ? Stretch{row_bytes, terms.back().divisor}
                                                                    : Stretch{};
  }
  if (const std::optional<Index>& index = judged.subject->index()) {
    const std::vector<Term> terms = lane_terms(*index);
    const bool covers_warp = !terms.empty() && (terms.back().modulus == 0 ||
                                                terms.back().modulus * terms.back().divisor >= kWarpSize);
    if (covers_warp && terms.front().modulus >= kLanesThatMakeARow &&
        std::abs(terms.front().step_bytes) > judged.subject->width &&
        std::abs(terms.back().step_bytes) > kLargestRecordBytes) {
      return {terms.front().step_bytes, 1};
    }
    if (covers_warp && terms.back().step_bytes != 0) return {terms.back().step_bytes, terms.back().divisor};
  }
  return {spaced->spacing_bytes, std::max<int64_t>(1, spaced->taken_bytes / judged.subject->width)};
}

void diagnose_gaps(const Group& group, std::span<const Judged> kernel, Diagnosis& diagnosis) {
  Gaps(group, diagnosis).diagnose(kernel);
}

}  // namespace coalcheck::checks
