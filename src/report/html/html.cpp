#include <fmt/format.h>

#include "report/formats.h"
#include "report/html/view.h"
#include "report/utf8.h"
#include "report/wording/summary.h"
#include "support/embedded.h"
#include "support/text.h"

namespace coalcheck {

std::span<const EmbeddedFile> embedded_page_files();

namespace report {
namespace {

constexpr const char* kPage = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>coalcheck: {}</title>
<style>
{}</style>
</head>
<body>
<noscript><pre>{}</pre></noscript>
<main></main>{}
<script id="report" type="application/json">{}</script>
<script>
"use strict";
{}</script>
</body>
</html>
)";

std::string escaped(std::string_view text) {
  const std::string html = replace_all(valid_utf8(printable(text, true)), "&", "&amp;");
  return replace_all(replace_all(html, "<", "&lt;"), ">", "&gt;");
}

std::string joined_files(std::string_view extension) {
  std::string text;
  for (const EmbeddedFile& file : embedded_page_files()) {
    if (file.name.ends_with(extension)) text += file.content;
  }
  return text;
}

}  // namespace

std::string to_html(const Report& report) { return to_html_with_appendix(report, ""); }

std::string to_html_with_appendix(const Report& report, std::string_view appendix) {
  const std::string below =
      appendix.empty() ? "" : fmt::format("<pre id=\"appendix\">{}</pre>", escaped(appendix));
  return fmt::format(fmt::runtime(kPage), escaped(headline(report)), joined_files(".css"),
                     escaped(to_text(report)), below, view_json(report), joined_files(".js"));
}

}  // namespace report
}  // namespace coalcheck
