// Through NVTX's own headers, which find this binary's entry point as they would the injected library's.
#include "inject/common/nvtx.h"

#include <gtest/gtest.h>
#include <nvtx3/nvToolsExt.h>
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

#include <string>
#include <thread>

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
extern "C" int InitializeInjectionNvtxExtension(void* info);

namespace coalcheck::inject {
namespace {

class Nvtx : public testing::Test {
  void SetUp() override { InitializeInjectionNvtx2_fnptr = InitializeInjectionNvtx2; }
};

TEST_F(Nvtx, RangesNestOnEachThread) {
  nvtxRangePushA("step");
  nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(nullptr, "forward");
  EXPECT_EQ(nvtxDomainRegisterStringA(nullptr, "forward"), event.message.registered);
  nvtxDomainRangePushEx(nullptr, &event);
  EXPECT_EQ(current_range(), "step/forward");
  std::thread([] { EXPECT_EQ(current_range(), ""); }).join();
  nvtxDomainRangePop(nullptr);
  EXPECT_EQ(current_range(), "step");
  EXPECT_EQ(nvtxRangePop(), 0);
  EXPECT_LT(nvtxRangePop(), 0);
  EXPECT_EQ(current_range(), "");
}

#ifdef NVTX_EXT_PAYLOAD_MODULEID
TEST_F(Nvtx, ARangeMayStartOrEndWithPayloads) {
  InitializeInjectionNvtxExtension_fnptr = [](nvtxExtModuleInfo_t* info) {
    return InitializeInjectionNvtxExtension(info);
  };
  nvtxRangePushA("step");
  nvtxRangePushA("ncclAllReduce");
  nvtxRangePopPayload(nullptr, nullptr, 0);
  EXPECT_EQ(current_range(), "step");
  nvtxRangePushPayload(nullptr, nullptr, 0);
  nvtxRangePop();
  EXPECT_EQ(current_range(), "step");
  nvtxRangePop();
}
#endif

TEST_F(Nvtx, LongAndDeepRangesAreCutAndStillUnwind) {
  nvtxRangePushA("outer");
  for (int depth = 0; depth < 100; ++depth) nvtxRangePushA(std::string(100, 'x').c_str());
  EXPECT_EQ(current_range().size(), 256);
  for (int depth = 0; depth < 100; ++depth) nvtxRangePop();
  EXPECT_EQ(current_range(), "outer");
  nvtxRangePop();
}

}  // namespace
}  // namespace coalcheck::inject
