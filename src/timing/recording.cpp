#include "timing/recording.h"

#include <set>

#include "types/rules.h"
#include "types/spacing.h"

namespace coalcheck::timing {

void Recording::scale_work(double times) {
  arithmetic.scale(times);
  added_wavefronts *= times;
  spills = {spills.loads * times, spills.stores * times};
}

uint32_t Recording::stream_for(const Stream& like, const std::string& array_name) {
  const auto is_it = [&](const Array& known) {
    return known.space == like.space && known.name == array_name;
  };
  const auto array = static_cast<uint32_t>(std::ranges::find_if(arrays, is_it) - arrays.begin());
  if (array == arrays.size()) arrays.push_back({.name = array_name, .space = like.space});
  for (uint32_t index = 0; like.site && index < streams.size(); ++index) {
    if (streams[index].site == like.site && streams[index].array == array) return index;
  }
  streams.push_back(like);
  streams.back().array = array;
  return static_cast<uint32_t>(streams.size() - 1);
}

void Recording::update_wavefronts(RecordedRequest& request) const {
  const Stream& stream = streams[request.stream];
  if (stream.space == MemorySpace::constant) {
    request.wavefronts = std::popcount(first_at_each_address(request.addresses, request.active));
  } else if (request.active == kAllLanes && is_evenly_spaced(request.addresses, stream.width_bytes)) {
    request.wavefronts = std::max(1U, stream.width_bytes / kBankBytes);
  } else {
    // L1 keeps global memory in the same banks as shared memory, but never pairs lanes or updates in turn.
    const Op rule = stream.space == MemorySpace::shared ? stream.banked_as : Op::store;
    request.wavefronts = static_cast<uint32_t>(
        shared_traffic(request.addresses, request.active, stream.width_bytes, rule).wavefronts);
  }
}

void Recording::count_recorded() {
  for (Stream& stream : streams) stream.recorded = 0;
  for (const RecordedBlock& recorded : blocks) {
    for (const RecordedRequest& request : recorded.requests) ++streams[request.stream].recorded;
  }
}

double Recording::used_bytes() const {
  double sum = 0;
  for (const Array& array : arrays) sum += array.used_bytes;
  return sum;
}

double Recording::requests() const {
  double sum = 0;
  for (const Stream& stream : streams) sum += stream.requests;
  return sum;
}

bool Recording::follows_a_rule(size_t stream) const {
  for (const RecordedBlock& recorded : blocks) {
    const auto request = std::ranges::find(recorded.requests, stream, &RecordedRequest::stream);
    if (request == recorded.requests.end()) continue;
    std::set<uint64_t> distances;
    for (const uint32_t lane : EachLane{request->active & request->active << 1}) {
      distances.insert(request->addresses[lane] - request->addresses[lane - 1]);
    }
    return distances.size() <= 4;
  }
  return false;
}

LineTouches::LineTouches(const RecordedRequest& request, uint32_t width_bytes, LaneMask lanes) {
  const LineTouch::Bytes word = (LineTouch::Bytes{1} << width_bytes) - 1;
  uint64_t hashes = 0;  // A bit for each line so far, which saves searching for most that are new.
  for (const uint32_t lane : EachLane{request.active & lanes}) {
    const uint64_t line = request.addresses[lane] / kLineBytes;
    const uint64_t hash = uint64_t{1} << (line * 0x9e3779b97f4a7c15 >> 58);
    uint32_t after = (hashes & hash) != 0 ? size_ : 0;
    while (after != 0 && touches_[after - 1].line != line) --after;
    hashes |= hash;
    if (after == 0) touches_[size_++] = {line};
    touches_[(after == 0 ? size_ : after) - 1].bytes |= word << request.addresses[lane] % kLineBytes;
  }
}

uint32_t touched_sectors(LineTouch::Bytes bytes) {
  uint32_t sectors = 0;
  for (uint32_t sector = 0; sector < kSectorsPerLine; ++sector) {
    sectors |= static_cast<uint32_t>(bytes >> sector * kSectorBytes) != 0 ? 1U << sector : 0;
  }
  return sectors;
}

uint32_t full_sectors(LineTouch::Bytes bytes) { return ~touched_sectors(~bytes) & 15; }

}  // namespace coalcheck::timing
