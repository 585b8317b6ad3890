#include "gpu/lines/machine_code.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "gpu/lines/sections.h"
#include "support/files.h"

namespace coalcheck::gpu {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::Pair;

constexpr size_t kInstructionBytes = 16;

std::string cubin(const std::string& form) { return read_file(CUBINS + form + ".cubin", 64 << 20); }

class EachArchitecture : public testing::TestWithParam<const char*> {
 protected:
  std::string code_of(const std::string& function) const {
    const Sections sections(image);
    const auto name = [&](const Elf64_Shdr& section) { return sections.name(section); };
    return std::string(sections.contents(*std::ranges::find(sections.all(), ".text." + function, name)));
  }

  const std::string image = cubin(GetParam());
  const MachineCode code{image};
};

INSTANTIATE_TEST_SUITE_P(MachineCode, EachArchitecture, testing::Values("sm_80-lineinfo", "sm_90-O3"));

TEST_P(EachArchitecture, FindsTheOneCopyThatBypassesL1) { EXPECT_EQ(code.bypassing_copies().size(), 1); }

TEST_P(EachArchitecture, FindsTheOneTextureFetch) {
  EXPECT_THAT(code.untraced(),
              ElementsAre(Pair("textured", ElementsAre(Pair(_, OmissionKind::texture_fetch)))));
}

TEST_P(EachArchitecture, RestoresTheAccessesAndNothingElse) {
  const std::string compiled = code_of("predicated");
  std::string loaded = compiled;
  for (size_t at = 0; at < loaded.size(); at += kInstructionBytes) loaded.replace(at, 2, "\x4a\x79");  // JMP
  ASSERT_TRUE(code.restore_accesses("predicated", loaded));
  int restored = 0;
  for (size_t at = 0; at < loaded.size(); at += kInstructionBytes) {
    restored += loaded.compare(at, kInstructionBytes, compiled, at, kInstructionBytes) == 0 ? 1 : 0;
  }
  EXPECT_EQ(restored, 4);  // A load and a store in each of global and shared memory.
}

TEST_P(EachArchitecture, RestoresNothingInOtherCode) {
  std::string other(code_of("predicated").size(), 'x');
  EXPECT_FALSE(code.restore_accesses("predicated", other));
  EXPECT_FALSE(code.restore_accesses("missing", other));
  EXPECT_EQ(other, std::string(other.size(), 'x'));
}

TEST(MachineCode, FollowsCallsToSeparatelyCompiledFunctions) {
  const std::string image = cubin("sm_90-G");
  EXPECT_THAT(MachineCode(image).with_callees("calls"),
              testing::IsSupersetOf({"calls", "_Z14through_a_callPKfi"}));
}

}  // namespace
}  // namespace coalcheck::gpu
