// What is advised must be right, and must gain what it says. tests/data/cases/advice has kernels for which it
// once wasn't. irregular_test.cpp and compare/programs_test.cpp test some of them too.
#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "api/api.h"
#include "report/formats.h"
#include "report/wording/phrases.h"
#include "support/files.h"
#include "support/lists.h"

namespace coalcheck {
namespace {

using enum RemedyKind;
using report::ratio;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kOwn = "tests/trials/honest.cu";

std::string advice_case(const std::string& name) { return "tests/data/cases/advice/" + name + ".cu"; }

Report report_of(const std::string& file, const std::string& launch, std::vector<std::string> flags = {},
                 std::vector<std::string> data = {}) {
  api::Settings settings{.via = Via::cpu};
  settings.gpu = "h200";
  return api::analyse_kernel(
      {.file = file, .flags = std::move(flags), .launches = {launch}, .data = std::move(data)}, settings);
}

// The buffer `name` holds `integers`.
Result result_with(const std::string& file, const std::string& launch, const std::string& name,
                   const std::vector<int32_t>& integers) {
  const TemporaryFolder folder;
  const std::string path = folder.path() / "data.bin";
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(integers.data()), std::ssize(integers) * 4);
  return report_of(file, launch, {}, {name + "=" + path}).results.at(0);
}

std::vector<Remedy> remedies_of(const Report& report) {
  std::vector<Remedy> all;
  for (const Finding& finding : report.results.at(0).findings) add_each_new(all, finding.remedies);
  return all;
}

std::vector<RemedyKind> kinds_of(const Report& report) {
  return transformed(remedies_of(report), &Remedy::kind);
}

double ns_of(const Report& report) { return report.results.at(0).estimate.value().ns; }

auto is_about(double value) { return AllOf(testing::Gt(value / 1.3), testing::Lt(value * 1.3)); }

TEST(Advice, ThatChangesTheResultIsWithheld) {
  const std::string file = advice_case("illegal");
  EXPECT_THAT(kinds_of(report_of(file, "column_sums<<<dim3(128,512), dim3(32,8)>>>(sums, in, 4096)")),
              AllOf(Contains(transpose), Not(Contains(swap_axes))));
  EXPECT_THAT(kinds_of(report_of(file, "smooth<<<4096, 256>>>(out, in)")),
              ElementsAre(stage, transpose, widen));
}

TEST(Advice, HasNoStockCodeAndSaysWhereItsGainCameFrom) {
  Report report = report_of(advice_case("illegal"), "fill<<<dim3(128,512), dim3(32,8)>>>(image, 4096)");
  const std::vector<Remedy> remedies = remedies_of(report);
  EXPECT_THAT(kinds_of(report), ElementsAre(swap_axes, transpose));
  EXPECT_THAT(transformed(remedies, &Remedy::code), ElementsAre("", ""));
  EXPECT_THAT(transformed(remedies, &Remedy::gain_source),
              ElementsAre(GainSource::estimated, GainSource::bound));
  EXPECT_THAT(report::to_diagnostics(report, report::Detail::full),
              AllOf(HasSubstr("would be about"), HasSubstr("coalcheck fix")));
  report.results[0].findings[0].remedies = {remedies[1]};
  EXPECT_THAT(report::to_diagnostics(report, report::Detail::full),
              AllOf(HasSubstr("would be at most"), Not(HasSubstr("coalcheck fix"))));
}

TEST(Advice, PointsToFixOnlyForTheUsersOwnCpp) {
  const Report own = report_of(advice_case("illegal"), "fill<<<dim3(8,32), dim3(32,8)>>>(image, 256)");
  const auto points = [&](const std::function<void(Report&)>& change) {
    Report report = own;
    change(report);
    return report::to_diagnostics(report, report::Detail::full).find("coalcheck fix") != std::string::npos;
  };
  EXPECT_TRUE(points([](Report&) {}));
  EXPECT_FALSE(points([](Report& report) { report.kind = Report::Kind::pattern; }));
  EXPECT_FALSE(points([](Report& report) { report.command = {"coalcheck", "kernel", "fill.ptx"}; }));
  EXPECT_FALSE(points([](Report& report) { report.results[0].findings[0].source.file = "fill.py"; }));
  EXPECT_FALSE(points([](Report& report) { report.results[0].findings[0].accepted = "on purpose"; }));
}

TEST(Padding, MustFitInWhatAKernelMayDeclare) {
  const std::string file = advice_case("pad_remedy_wont_compile");
  EXPECT_THAT(kinds_of(report_of(file, "rows<<<4096,128>>>(out,in)")), ElementsAre(swizzle));
  EXPECT_THAT([&] { report_of(file, "rows<<<4096,128>>>(out,in)", {"-DPAD=4"}); },
              testing::ThrowsMessage<Error>(HasSubstr("too much shared data")));
  EXPECT_THAT(kinds_of(report_of(kOwn, "two_tiles<<<4096, 192>>>(out, in)")),
              AllOf(Contains(swizzle), Not(Contains(pad))));
}

TEST(Staging, KeepsSkippedRecordsAndTheBlocksOffset) {
  const std::string file = advice_case("staging_clobbers");
  const std::string launch = "spread<<<1024, 256>>>(table, live)";
  const std::vector<std::string> data = {"live=random:max=100"};
  const Report before = report_of(file, launch, {}, data);
  const Remedy remedy = remedies_of(before).at(0);
  EXPECT_EQ(remedy.kind, stage);
  EXPECT_THAT(remedy.text, HasSubstr("that a thread skips must be kept"));
  const auto tells = Contains(HasSubstr("reads unset shared memory"));
  EXPECT_THAT(report_of(file, launch, {"-DADVICE"}, data).results[0].notes, tells);
  EXPECT_THAT(report_of(file, launch, {"-DADVICE"}, {"live=random:max=1000000000"}).results[0].notes,
              Not(tells));

  const Report batches =
      report_of(advice_case("stage_remedy_wrong"), "scale5<<<dim3(4, 4), 256>>>(out, in, 5120)");
  EXPECT_THAT(kinds_of(batches), Contains(stage));
  EXPECT_THAT(transformed(remedies_of(batches), &Remedy::code), testing::Each(""));
}

TEST(Combining, OfUnevenLanesCostsWhatItsCodeDoes) {
  const std::string file = advice_case("peers_remedy");
  const std::string launch = "deposit<<<2112, 256>>>(bins, 32)";
  const Report before = report_of(file, launch);
  const Remedy remedy = remedies_of(before).at(0);
  EXPECT_EQ(remedy.kind, reduce_first);
  EXPECT_THAT(*remedy.gain, is_about(ns_of(before) / ns_of(report_of(file, launch, {"-DADVICE"}))));
}

TEST(Halves, AreAddedAsPairsBeforeAnythingIsWidened) {
  constexpr int32_t kLength = 512;
  std::vector<int32_t> buckets(size_t{kLength} * kLength);
  for (int32_t i = 0; i < std::ssize(buckets); ++i) {
    buckets[i] = std::clamp(i / kLength - i % kLength + kLength / 2, 0, kLength - 1);
  }
  const auto of = [&](const std::string& kernel) {
    return result_with(advice_case("half_scatter"), kernel + "<<<12288, 256>>>(grad, dy, bucket, 512)",
                       "bucket", buckets);
  };
  const Result before = of("before");
  const Remedy& remedy = before.findings.at(0).remedies.at(0);
  EXPECT_EQ(remedy.kind, native_atomic);
  EXPECT_THAT(*remedy.gain, is_about(before.estimate->ns / of("after").estimate->ns));
}

// Returns the sectors of a request after sorting, which the remedy must have promised.
double expect_sort_to_keep_its_promise(const std::string& file, const std::string& launch,
                                       const std::string& name, std::vector<int32_t> indices) {
  const Result before = result_with(file, launch, name, indices);
  std::ranges::sort(indices);
  const Result after = result_with(file, launch, name, indices);
  const Finding& finding = before.findings.at(0);
  const Remedy& remedy = finding.remedies.at(0);
  EXPECT_EQ(remedy.kind, sort);
  EXPECT_THAT(remedy.text, HasSubstr("leaves out the sort's own time"));
  EXPECT_THAT(*remedy.gain, is_about(before.estimate->ns / after.estimate->ns));
  const Traffic real = std::ranges::find(after.accesses, finding.buffer, &Access::buffer)->traffic;
  const double sectors = ratio(real.sectors, real.requests);
  EXPECT_NEAR(ratio(remedy.promised->sectors, remedy.promised->requests) / sectors, 1, 0.1);
  return sectors;
}

TEST(Sorting, GainsAsFarAsTheIndicesAreDense) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<int32_t> indices(1 << 21);
  for (int32_t& index : indices) index = static_cast<int32_t>(random() % (1 << 27));
  EXPECT_GT(expect_sort_to_keep_its_promise(advice_case("sorted_sparse"), "mark<<<8192, 256>>>(slots, where)",
                                            "where", indices),
            29);

  // As many over as wide a span would be sparse too, but these come in clusters.
  for (int32_t n = 0; n < std::ssize(indices); ++n) indices[n] = n / 256 * 4096 + n % 256;
  std::ranges::shuffle(indices, random);
  EXPECT_LT(expect_sort_to_keep_its_promise(kOwn, "gather<<<8192, 256>>>(out, in, index)", "index", indices),
            13);
}

TEST(Widening, TakesAllOfAPixelsAccesses) {
  const Report before = report_of(advice_case("yuv_to_rgb"),
                                  "before<<<dim3(240, 540), dim3(32, 8)>>>(rgb, luma, chroma, 7680)");
  EXPECT_EQ(before.results[0].findings.at(0).buffer, "rgb");
  const Remedy remedy = remedies_of(before).at(0);
  EXPECT_EQ(remedy.kind, widen);
  EXPECT_THAT(remedy.text, HasSubstr("widen its other accesses"));
  EXPECT_THAT(*remedy.gain, is_about(131.2 / 77.9));
}

TEST(Widening, IsNotAdvisedIfItSpreadsAnotherAccess) {
  const Report before = report_of(kOwn, "tally<1><<<65536, 256>>>(counts, in)");
  EXPECT_GT(ns_of(report_of(kOwn, "tally<4><<<16384, 256>>>(counts, in)")), ns_of(before));
  EXPECT_THAT(kinds_of(before), Not(Contains(widen)));
}

TEST(AWarpForEachRow, IsNotAdvisedIfItSpreadsAnotherAccess) {
  EXPECT_THAT(kinds_of(report_of(kOwn, "dot<false><<<256, 256>>>(out, rows, columns, 512)")),
              Contains(remap));
  EXPECT_THAT(kinds_of(report_of(kOwn, "dot<true><<<256, 256>>>(out, rows, columns, 512)")),
              AllOf(Contains(stage), Not(Contains(remap))));
}

}  // namespace
}  // namespace coalcheck
