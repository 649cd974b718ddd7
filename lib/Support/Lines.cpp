// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Lines.h"

#include "llvm/Support/JSON.h"

#include <unistd.h>
#include <zlib.h>

using namespace wavetune;

namespace {
/// Cuts a stream of chunks into lines.
class LineSplitter {
public:
  LineSplitter(StringRef name, llvm::function_ref<Error(StringRef)> visit,
               BadRowHandler onBadRow)
      : name(name), visit(visit), onBadRow(onBadRow) {}

  Error feed(StringRef chunk) {
    while (!chunk.empty()) {
      if (std::exchange(afterReturn, false) && chunk.consume_front("\n"))
        continue;
      StringRef part =
          chunk.take_until([](char c) { return c == '\n' || c == '\r'; });
      line += part;
      if (line.size() > maxLineBytes)
        return located(
            makeError("a line may have at most {0} bytes", maxLineBytes));
      if (part.size() == chunk.size())
        break;
      afterReturn = chunk[part.size()] == '\r';
      chunk = chunk.drop_front(part.size() + 1);
      WT_CHECK(endLine());
    }
    return Error::success();
  }

  Error finish() { return line.empty() ? Error::success() : endLine(); }

private:
  Error endLine() {
    StringRef text = line;
    // Files that were joined with `cat` have a mark on later lines too.
    text.consume_front("\xEF\xBB\xBF");
    if (Error error = visit(text)) {
      error = located(std::move(error));
      WT_CHECK(onBadRow ? onBadRow(std::move(error)) : std::move(error));
    }
    line.clear();
    ++number;
    return Error::success();
  }

  Error located(Error error) const {
    return withContext(name + ":" + llvm::Twine(number), std::move(error));
  }

  StringRef name;
  llvm::function_ref<Error(StringRef)> visit;
  BadRowHandler onBadRow;
  std::string line;
  size_t number = 1;
  bool afterReturn = false;
};
} // namespace

Error wavetune::forEachLine(StringRef path,
                            llvm::function_ref<Error(StringRef)> visit,
                            std::optional<StringRef> contents) {
  if (!contents)
    return forEachLineOrSkip(path, visit, {});
  LineSplitter splitter(displayName(path), visit, {});
  WT_CHECK(splitter.feed(*contents));
  return splitter.finish();
}

Error wavetune::forEachLineOrSkip(StringRef path,
                                  llvm::function_ref<Error(StringRef)> visit,
                                  BadRowHandler onBadRow) {
  auto unreadable = [&](Error error) {
    return withContext("cannot read '" + path + "'", std::move(error));
  };
  auto systemError = [] {
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  };
  // zlib passes on what is not compressed.
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "r")
                  : gzopen(path.str().c_str(), "re"),
      gzclose);
  if (!file)
    return unreadable(systemError());

  LineSplitter splitter(displayName(path), visit, onBadRow);
  std::vector<char> buffer(size_t(1) << 16);
  int size = 0;
  while ((size = gzread(file.get(), buffer.data(), buffer.size())) > 0)
    WT_CHECK(splitter.feed({buffer.data(), size_t(size)}));
  int code = Z_OK;
  gzerror(file.get(), &code);
  if (code == Z_OK)
    return splitter.finish();
  return unreadable(
      code == Z_ERRNO
          ? systemError()
          : makeError("its compressed data is damaged or cut short"));
}

Error wavetune::checkIsText(StringRef text) {
  if (text.starts_with("\x1F\x8B"))
    return makeError("this is gzipped; unpack it, or pipe it through zcat");
  if (text.contains('\0') || !llvm::json::isUTF8(text))
    return makeError("this is not UTF-8 text; save the file as UTF-8");
  return Error::success();
}

std::string wavetune::quote(StringRef text) {
  constexpr size_t longestShown = 64;
  std::string shown;
  llvm::raw_string_ostream(shown).write_escaped(text.take_front(longestShown),
                                                /*UseHexEscapes=*/true);
  return "'" + shown + (text.size() > longestShown ? "...'" : "'");
}
