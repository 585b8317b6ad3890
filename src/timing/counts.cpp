#include <algorithm>
#include <utility>

#include "timing/recorder.h"

namespace coalcheck::timing {
namespace {

// Recorded blocks whose work is further than this from the average don't stand for the launch.
constexpr double kMostUnlikeness = 3;

Stream stream_like(const MeasuredAccess& access) {
  Stream stream{.site = access.site,
                .stack = access.callers,
                .space = access.space == Space::shared ? MemorySpace::shared : MemorySpace::global,
                .op = access.op,
                .banked_as = access.form == Form::matrix ? Op::store : access.op,
                .width_bytes = access.width_bytes};
  if (access.source.line != 0) stream.stack.insert(stream.stack.begin(), access.source);
  return stream;
}

// Where only counters were read: lanes spread evenly over as many sectors or banks as were counted.
Request request_like(const MeasuredAccess& access) {
  const Traffic& traffic = access.traffic;
  const bool shared = access.space == Space::shared;
  const uint64_t cost = shared ? traffic.wavefronts : traffic.sectors;
  const uint64_t least = std::max<uint64_t>(shared ? traffic.ideal_wavefronts : traffic.ideal_sectors, 1);
  const uint64_t least_bytes = least * (shared ? kLineBytes : kSectorBytes) / traffic.requests;
  const uint64_t lanes = std::clamp<uint64_t>(least_bytes / access.width_bytes, 1, kWarpSize);
  Request request{.active = kAllLanes >> (kWarpSize - lanes)};
  for (const uint32_t lane : EachLane{request.active}) {
    request.addresses[lane] = lane * cost / least * access.width_bytes;
  }
  return request;
}

void add_sample(Recording& recording, uint32_t stream, const Request& sample) {
  auto block = std::ranges::find_if(recording.blocks, [&](const RecordedBlock& known) {
    return !known.whole && known.position == sample.block;
  });
  if (block == recording.blocks.end()) block = recording.blocks.insert(block, {.position = sample.block});
  RecordedRequest request{stream, sample.warp % kWarpSize, sample.visit, 0, 0, sample.active,
                          0,      sample.addresses};
  recording.update_wavefronts(request);
  block->requests.push_back(request);
}

void add_samples(Recording& recording, uint32_t number, const MeasuredAccess& access) {
  const bool recorded = recording.streams[number].recorded != 0;
  Array& array = recording.arrays[recording.streams[number].array];
  array.start = access.buffer_start;
  for (const Request& sample : access.samples) {
    for (const uint32_t lane : EachLane{sample.active}) {
      array.lowest = std::min(array.lowest, sample.addresses[lane]);
      array.end = std::max(array.end, sample.addresses[lane] + access.width_bytes);
    }
    if (!recorded && sample.active != 0) add_sample(recording, number, sample);
  }
  if (!recorded && access.samples.empty()) add_sample(recording, number, request_like(access));
  array.end = std::max(array.end, access.buffer_start + access.buffer_bytes);
}

bool lacks_data(const MeasuredLaunch& measured) {
  return (!measured.branches_depend_on.empty() && !measured.unreached.empty()) ||
         std::ranges::any_of(measured.accesses,
                             [](const MeasuredAccess& access) { return !access.missing_data.empty(); });
}

}  // namespace

void apply_counts(Recording& recording, const MeasuredLaunch& measured) {
  // A program's result sums several launches, and the recording is of one.
  const double scale = 1 / measured.coverage.launches();
  double recorded_requests = 0;
  double counted_requests = 0;
  bool lacks_accesses = false;
  for (uint32_t index = 0; index < measured.accesses.size(); ++index) {
    const MeasuredAccess& access = measured.accesses[index];
    if (access.traffic.requests == 0 || access.width_bytes == 0 || access.space == Space::constant) continue;
    const uint32_t number = recording.stream_for(stream_like(access), access.buffer);
    Stream& stream = recording.streams[number];
    if (stream.measured.empty()) recorded_requests += std::exchange(stream.requests, 0);
    stream.measured.push_back(index);
    lacks_accesses |= stream.recorded == 0;
    stream.requests += static_cast<double>(access.traffic.requests) * scale;
    counted_requests += static_cast<double>(access.traffic.requests) * scale;

    add_samples(recording, number, access);
  }
  for (const MeasuredAccess& landing : measured.landings) {
    Stream like = stream_like(landing);
    like.asynchronous = true;
    like.requests = static_cast<double>(landing.traffic.requests) * scale;
    add_samples(recording, recording.stream_for(like, landing.buffer), landing);
  }
  for (const Stream& stream : recording.streams) {
    Array& array = recording.arrays[stream.array];
    const auto reached = measured.reached_bytes.find(array.name);
    if (!stream.bulk || reached == measured.reached_bytes.end()) continue;
    array.lowest = 0;
    array.end = std::max(array.end, reached->second);
  }
  if (std::ranges::any_of(measured.accesses, &MeasuredAccess::pinned_host)) {
    recording.doubt = Doubt::pinned_host;
  }
  // This doubt comes before all others, as it is the one that the user can lift.
  if (lacks_data(measured)) recording.doubt = Doubt::missing_data;
  recording.count_recorded();
  if (measured.steps_per_block != 0 && recording.recorded_steps != 0) {
    recording.block_length = measured.steps_per_block / recording.recorded_steps;
    recording.longest_block = static_cast<double>(measured.most_steps) / measured.steps_per_block;
    // Blocks that were cut short are expected to have done less.
    const bool are_unlike = recording.block_length < 1 / kMostUnlikeness ||
                            (recording.block_length > kMostUnlikeness && !recording.was_cut_short);
    // As where the last block to finish adds up the results of all.
    const bool has_unseen_work = (std::ranges::any_of(measured.unreached, &Unreached::outside_sample) &&
                                  std::ranges::any_of(recording.streams, &Stream::returns_old)) ||
                                 (lacks_accesses && recording.longest_block > kMostUnlikeness);
    if ((are_unlike || has_unseen_work) && !recording.doubt) recording.doubt = Doubt::uneven_blocks;
  } else if (recorded_requests != 0) {
    recording.block_length = counted_requests / recorded_requests;
  }
  recording.scale_work(recording.block_length);
  for (Stream& stream : recording.streams) {
    stream.requests *= stream.measured.empty() ? recording.block_length : 1;
  }
}

}  // namespace coalcheck::timing
