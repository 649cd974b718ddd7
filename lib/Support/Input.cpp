// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Input.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <charconv>
#include <cmath>

using namespace wavetune;
namespace fs = llvm::sys::fs;

llvm::ErrorOr<std::string> wavetune::readSystemFile(const llvm::Twine &path) {
  Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return llvm::errorToErrorCode(file.takeError());
  llvm::scope_exit closer([&] { std::ignore = fs::closeFile(*file); });
  std::string text;
  std::array<char, 4096> page;
  while (text.size() <= maxSystemFileBytes) {
    Expected<size_t> size = fs::readNativeFile(*file, page);
    if (!size)
      return llvm::errorToErrorCode(size.takeError());
    if (*size == 0)
      return text;
    text.append(page.data(), *size);
  }
  return std::errc::file_too_large;
}

/// The position of the quote, or the line end, that ends a string.
static size_t endOfString(StringRef text, size_t start) {
  size_t i = start + 1;
  while (i < text.size() && text[i] != '"' && text[i] != '\n')
    i += text[i] == '\\' ? 2 : 1;
  return i;
}

/// `<` and `>` also stand in `->`, `<=` and `>=`, where they pair with nothing.
static void trackBracket(StringRef text, size_t i, std::string &open) {
  switch (text[i]) {
  case '(':
  case '[':
  case '{':
    open += text[i];
    break;
  case '<':
    if (!text.substr(i).starts_with("<="))
      open += '<';
    break;
  case '>':
    if (open.ends_with('<') && text[i - 1] != '-')
      open.pop_back();
    break;
  case ')':
  case ']':
  case '}':
    open.resize(StringRef(open).rtrim('<').size());
    if (!open.empty())
      open.pop_back();
    break;
  }
}

Error wavetune::checkNesting(StringRef name, StringRef text,
                             StringRef comment) {
  std::string open;
  size_t signs = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (llvm::isSpace(text[i]))
      continue;
    // Signs stay open up to their operand, whatever brackets come first.
    signs = text[i] == '-' ? signs + 1 : text[i] == '(' ? signs : 0;
    if (text[i] == '"')
      i = endOfString(text, i);
    else if (comment.starts_with(text[i]) &&
             text.substr(i).starts_with(comment))
      i = std::min(text.find('\n', i), text.size());
    else
      trackBracket(text, i, open);
    if (open.size() + signs > maxNesting)
      return makeError("{0}:{1}: brackets and signs may nest at most {2} "
                       "levels deep",
                       name, text.take_front(i).count('\n') + 1, maxNesting);
  }
  return Error::success();
}

std::optional<double> wavetune::parseNumber(StringRef text) {
  text.consume_front("+");
  double value = 0;
  auto [end, code] = std::from_chars(text.begin(), text.end(), value);
  if (code != std::errc() || end != text.end() || !std::isfinite(value))
    return std::nullopt;
  return value;
}
