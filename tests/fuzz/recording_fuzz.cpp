// Reads a recording, or a bare snapshot, as a checksum would keep changes from reaching the one in a
// recording. Then it binds that to a kernel, and reads each buffer at a new address.
#include <cstdlib>

#include "fuzz.h"
#include "launch/recorded/bind.h"
#include "launch/recorded/file.h"
#include "launch/recorded/relocate.h"
#include "ptx/parse.h"

namespace {

constexpr std::string_view kPtx = R"(.version 8.0
.target sm_90
.address_size 64
.const .align 8 .b8 settings[16];
.visible .entry _Z6followPfPK4Rows(.param .u64 out, .param .u64 rows) { ret; })";

void use(std::string_view bytes) {
  using namespace coalcheck;
  static const auto kCode = std::make_shared<launch::Code>(
      launch::Code{.module = std::make_shared<ptx::Module>(ptx::parse(kPtx, "fuzz.ptx"))});
  const bool is_packed = bytes.starts_with("coalcheck");
  const snapshot::Snapshot read =
      is_packed ? launch::parse_recording(bytes, "fuzz.launch") : snapshot::decode({bytes}, "fuzz");
  if (!is_packed && !bytes.starts_with(describe(read))) std::abort();
  const std::vector<launch::Buffer> buffers = launch::bind_snapshot(kCode, read, "fuzz").first.buffers;
  std::array<std::byte, 100> part{};
  for (const auto& contents : relocated_contents(buffers, std::vector<uint64_t>(buffers.size(), 1 << 20))) {
    if (contents) contents(3, part);
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return coalcheck::test::try_input(data, size, use);
}
