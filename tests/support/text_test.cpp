#include "support/text.h"

#include <gtest/gtest.h>

#include "support/symbols.h"

namespace coalcheck {
namespace {

TEST(Text, SuggestsANearNameOrListsThem) {
  EXPECT_EQ(suggest("strid", {"offset", "stride"}), "Did you mean 'stride'?");
  EXPECT_EQ(suggest("colour", {"offset", "stride"}), "Choose from offset, stride.");
}

TEST(Text, ReplacesEachOccurrenceOnce) {
  EXPECT_EQ(replace_all("ab-ab-a", "ab", "abab"), "abab-abab-a");
  EXPECT_EQ(replace_all("aabb", "ab", ""), "ab");
}

TEST(Text, PointsAtAnOffsetInItsLine) {
  EXPECT_EQ(point_at("one\ntwo three\nfour", 8), "\n  two three\n      ^");
  EXPECT_EQ(point_at("ab", 2), "\n  ab\n    ^");
}

TEST(Text, SpellsOutControlCharacters) {
  EXPECT_EQ(printable("a\x1b[2J\n\xc2\x9b é"), "a\\x1b[2J\\x0a\\x9b é");
  EXPECT_EQ(printable("a\nb", true), "a\nb");
}

TEST(Text, ParsesOnlyWholeNumbersThatFit) {
  EXPECT_EQ(parse_number<int>("-12"), -12);
  EXPECT_EQ(parse_number<int>("ff", 16), 255);
  for (const char* bad : {"", "12x", " 1", "99999999999"}) EXPECT_EQ(parse_number<int>(bad), std::nullopt);
}

TEST(Text, FormatsBytes) {
  EXPECT_EQ(format_bytes(1000), "1000 B");
  EXPECT_EQ(format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(format_bytes(uint64_t{64} << 30), "64 GiB");
}

TEST(Symbols, NamesKernelsAsTheSourceDoes) {
  EXPECT_EQ(kernel_name("_Z4copyIfEvPT_PKS0_ii"), "copy<float>");
  EXPECT_EQ(kernel_name("_ZN12_GLOBAL__N_15scaleEPf"), "scale");
  EXPECT_EQ(kernel_name("__nv_static_29__dc2fa480_9_launch_cu__Z2ps1P__Z2stPf"), "st");
  EXPECT_EQ(kernel_name("f"), "f");
  EXPECT_EQ(kernel_name("__nv_static_5"), "__nv_static_5");
}

TEST(Symbols, LoseTheIdOfTheirCompilation) {
  for (const char* symbol : {"_Z5applyIXadL_ZN30_INTERNAL_be64632e_4_n_cu_main5twiceEfEEEvPf",
                             "_Z5applyIXadL_ZN39_INTERNAL_acd1ccc0_4_m_cu_e5e43d4b_91435twiceEfEEEvPf",
                             "__nv_static_21__be64632e_4_n_cu_main__Z5applyIXadL_ZN30_INTERNAL_be64632e_4_n_"
                             "cu_main5twiceEfEEEvPf"}) {
    EXPECT_EQ(stable_symbol(symbol), "_Z5applyIXadL_ZN9_INTERNAL5twiceEfEEEvPf");
    EXPECT_EQ(kernel_name(symbol), "apply<&twice>");
  }
  const std::string anonymous = "_ZN3ns232_GLOBAL__N__be64632e_4_n_cu_main1kEPfNS0_1SE";
  EXPECT_EQ(stable_symbol(anonymous), "_ZN3ns212_GLOBAL__N_11kEPfNS0_1SE");
  EXPECT_EQ(kernel_name(anonymous), "ns2::k");
  EXPECT_EQ(kernel_name("_ZN128_GLOBAL__N__be64632e_99_" + std::string(99, 'x') + "_main1kEv"), "k");
  EXPECT_EQ(kernel_name("_ZN11MY_INTERNAL1kEv"), "MY_INTERNAL::k");
}

}  // namespace
}  // namespace coalcheck
