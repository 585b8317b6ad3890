#include "checks/rows/places.h"

#include <algorithm>
#include <map>
#include <set>

namespace coalcheck::checks {
namespace {

using Frames = std::vector<SourceLine>;  // Outermost first.

// A function with accesses on more lines than this does work of its own. An operator of a vector type has a
// line for each of up to four components.
constexpr size_t kMostAccessorLines = 4;

// Files below the working directory have relative names, so they are the likeliest to be the user's own.
int foreignness(const SourceLine& frame) {
  if (frame.line == 0) return 4;
  const std::string path = '/' + frame.file;
  const bool installed =
      std::ranges::any_of(std::array{"/include/", "/site-packages/", "/third_party/", "/external/",
                                     "/extern/", "/_deps/", "/Kokkos_"},
                          [&](const char* folder) { return path.find(folder) != std::string::npos; });
  return (installed ? 2 : 0) + (frame.file.starts_with('/') ? 1 : 0);
}

Frames own_frames(const MeasuredAccess& access) {
  Frames frames(access.callers.rbegin(), access.callers.rend());
  frames.push_back(access.source);
  // A kernel in a header that calls into a source file is a library's, and runs the user's functor.
  const auto in_source_file = std::ranges::find_if(frames, [](const SourceLine& frame) {
    return frame.line != 0 &&
           (frame.file.ends_with(".cu") || frame.file.ends_with(".cpp") || frame.file.ends_with(".cc"));
  });
  if (in_source_file != frames.end()) frames.erase(frames.begin(), in_source_file);
  const int least = foreignness(std::ranges::min(frames, {}, foreignness));
  std::erase_if(frames, [&](const SourceLine& frame) { return foreignness(frame) > least; });
  return frames;
}

// What the code of one inlined call does.
struct Call {
  std::set<uint32_t> lines;  // Its own that lead to an access.
  std::set<std::string> buffers;
};

}  // namespace

std::vector<SourceLine> places_of(const MeasuredLaunch& launch) {
  std::vector<Frames> stacks;
  stacks.reserve(launch.accesses.size());
  std::map<Frames, Call> calls;  // By the frames that lead to it.
  for (const MeasuredAccess& access : launch.accesses) {
    const Frames& frames = stacks.emplace_back(own_frames(access));
    for (auto inside = frames.begin() + 1; inside != frames.end(); ++inside) {
      Call& call = calls[{frames.begin(), inside}];
      call.lines.insert(inside->line);
      call.buffers.insert(access.buffer);
    }
  }

  std::vector<SourceLine> places;
  places.reserve(stacks.size());
  for (const Frames& frames : stacks) {
    auto inside = frames.begin() + 1;
    for (; inside != frames.end(); ++inside) {
      const Call& call = calls.at({frames.begin(), inside});
      // A one-line copy in another file is a library's, but one in the same file has the index in it.
      const bool works =
          call.buffers.size() > 1 && (call.lines.size() > 1 || inside->file == inside[-1].file);
      if (!works && call.lines.size() <= kMostAccessorLines) break;
    }
    places.push_back(inside[-1]);
  }
  return places;
}

}  // namespace coalcheck::checks
