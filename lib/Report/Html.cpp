// Joins the report's markup, style, data and script.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Report/Html.h"
#include "PageSources.inc"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/SHA256.h"

using namespace wavetune;

/// How a Content-Security-Policy allows exactly `text`.
static std::string hashSource(StringRef text) {
  return "'sha256-" +
         llvm::encodeBase64(
             llvm::SHA256::hash(llvm::arrayRefFromStringRef(text))) +
         "'";
}

namespace {
/// JSON has `<` only in strings. Without it, no text can end the element.
class InsideScript final : public llvm::raw_ostream {
public:
  explicit InsideScript(llvm::raw_ostream &page)
      : raw_ostream(/*unbuffered=*/true), page(page) {}

private:
  void write_impl(const char *bytes, size_t size) override {
    llvm::interleave(llvm::split(StringRef(bytes, size), '<'), page, "\\u003c");
  }
  uint64_t current_pos() const override { return page.tell(); }

  llvm::raw_ostream &page;
};
} // namespace

Error wavetune::writeHtmlReport(llvm::raw_ostream &os, const Database &database,
                                const ReportOptions &options) {
  os << "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta "
        "charset=\"utf-8\">\n"
     << R"(<meta http-equiv="Content-Security-Policy" )"
     << "content=\"default-src 'none'; base-uri 'none'; form-action 'none'; "
     << "style-src " << hashSource(pageStyle) << "; script-src "
     << hashSource(pageScript) << "\">\n"
     << "<meta name=\"viewport\" content=\"width=device-width\">\n"
     << "<title>wavetune report</title>\n<style>" << pageStyle
     << "</style>\n</head>\n<body>\n"
     << pageBody << R"(<script id="data" type="application/json">)";
  InsideScript script(os);
  llvm::json::OStream json(script);
  WT_CHECK(database.snapshot(
      [&] { return writePageData(json, database, options); }));
  os << "</script>\n<script>" << pageScript << "</script>\n</body>\n</html>\n";
  return Error::success();
}
