#include "source/accept_comments.h"

#include <gmock/gmock.h>

#include <map>

namespace coalcheck {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Reasons = std::map<uint32_t, std::string>;

Reasons accepted(const std::string& text, const std::string& file = "k.cu") {
  const AcceptComments comments(file, text);
  Reasons reasons;
  for (uint32_t line = 0; line < 20; ++line) {
    if (const auto reason = comments.reason_for(line)) reasons[line] = *reason;
  }
  return reasons;
}

TEST(AcceptComments, CoverTheirOwnLineOrTheNextLineOfCode) {
  EXPECT_EQ(accepted("a[i];  // coalcheck: accept by design\nb[i];"), (Reasons{{1, "by design"}}));
  EXPECT_EQ(accepted("/// coalcheck: accept: rare\na[i];\nb[i];"), (Reasons{{2, "rare"}}));
  EXPECT_EQ(accepted("/* coalcheck: accept this only */ a[i];\nb[i];"), (Reasons{{1, "this only"}}));
  EXPECT_EQ(accepted("// coalcheck: accept far\na[i];  // coalcheck: accept near"), (Reasons{{2, "near"}}));
  EXPECT_EQ(accepted("ld.global.b32 a, [p];  // coalcheck: accept x", "k.ptx"), (Reasons{{1, "x"}}));
  EXPECT_EQ(accepted("a[1'000] = '\"' + *\"/*\";  // coalcheck: accept x"), (Reasons{{1, "x"}}));
}

TEST(AcceptComments, MayHaveAReasonOfSeveralLines) {
  EXPECT_EQ(accepted("// coalcheck: accept one\n// two\na[i];"), (Reasons{{3, "one two"}}));
  EXPECT_EQ(accepted("/**\n * Rows.\n * coalcheck: accept one\n * two\n */\na[i];"),
            (Reasons{{6, "one two"}}));
  EXPECT_EQ(accepted("a;  // coalcheck: accept one\n    // two\n// other\nb;"), (Reasons{{1, "one two"}}));
  EXPECT_EQ(accepted("a;  /* coalcheck: accept one\n two */\nb;"), (Reasons{{1, "one two"}}));
}

TEST(AcceptComments, DoNotWorkFromStringsOrCommentedOutCode) {
  for (const char* text : {
           "// a[3 * i];  // coalcheck: accept old\na[i];",
           "// // coalcheck: accept old\na[i];",
           "// coalcheck: accept old\n// a[3 * i] = 1;\na[i];",
           "/*\n// coalcheck: accept old\n*/\na[i];",
           "/* a[3 * i];  // coalcheck: accept old */\na[i];",
           "a[i];  // b[i] = 1;  // coalcheck: accept old",
           "a[i];  // Don't write coalcheck: accept here",
           "printf(\"\\\" // coalcheck: accept x\", a[i]);",
           "f(R\"x(\n)\" // coalcheck: accept x\n)x\", a[i]);",
           "#pragma coalcheck: accept x\na[i];",
       }) {
    EXPECT_THAT(accepted(text), IsEmpty()) << text;
  }
}

TEST(AcceptComments, FollowPythonsRulesInPythonFiles) {
  EXPECT_EQ(accepted("v = load(i // 4)  # coalcheck: accept rows\nw = 1", "k.py"), (Reasons{{1, "rows"}}));
  EXPECT_EQ(accepted("v = f('#')  # noqa: E501  # coalcheck: accept x", "k.py"), (Reasons{{1, "x"}}));
  EXPECT_EQ(accepted("#!/usr/bin/python3\n# coalcheck: accept x\nf()", "train"), (Reasons{{3, "x"}}));
  for (const char* text : {"'''\n# coalcheck: accept x\n''', load(p)", "load(p, '# coalcheck: accept x')",
                           "# v = load(q)  # coalcheck: accept x\nv = load(p)",
                           "# coalcheck: accept x\n# v = tl.load(q)\nv = load(p)"}) {
    EXPECT_THAT(accepted(text, "k.py"), IsEmpty()) << text;
  }
}

TEST(AcceptComments, SayWhyOneAcceptsNothing) {
  for (const auto& [text, fault] : std::map<std::string, std::string>{
           {"\na[i];  // coalcheck: accepted", "is not spelled"},
           {"\na[i];  // coalcheck: accept_all x", "is not spelled"},
           {"\na[i];  // coalcheck: ignore x", "is not spelled"},
           {"\na[i];  // Coalcheck accept x", "is not spelled"},
           {"\na[i];  /* coalcheck: accept: ... */", "gives no reason"},
           {"// b[i];  // coalcheck: accept x\na[i];", "commented-out code"},
           {"\na[i];\n// coalcheck: accept x\n\nb;", "k.cu:3 has no code"},
           {"\na[i];\nn++;  // coalcheck: accept x", "covers line 3, where no access was counted"}}) {
    const AcceptComments comments("k.cu", text);
    EXPECT_EQ(comments.reason_for(2), std::nullopt) << text;
    EXPECT_THAT(comments.notes({2}), ElementsAre(HasSubstr(fault))) << text;
  }
}

TEST(AcceptComments, InAKernelThatWasNotLaunchedGetNoNote) {
  const std::string cpp =
      "namespace n {\nvoid f() {\n  if (x) { a[i]; }\n}\nvoid g() {\n b[i];  // coalcheck: accept x\n}}";
  EXPECT_THAT(AcceptComments("k.cu", cpp).notes({3}), IsEmpty());
  const std::string python = "def f():\n  load(a)\ndef g():\n  load(b)  # coalcheck: accept x\n  load(c)";
  EXPECT_THAT(AcceptComments("k.py", python).notes({2}), IsEmpty());
  EXPECT_THAT(AcceptComments("k.py", python).notes({5}), ElementsAre(HasSubstr("covers line 4")));
}

}  // namespace
}  // namespace coalcheck
