// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Emulator/Assembly.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

namespace {
struct AssemblyLine {
  StringRef text;
  StringRef opcode;
  SmallVector<StringRef, 4> operands;
};

/// `v4`, `v[4:7]`, or the same of `a`.
struct Registers {
  explicit Registers(StringRef operand) : file(operand.take_front()) {
    auto [low, high] = operand.substr(1).trim("[]").split(':');
    if (low.getAsInteger(10, first) ||
        (high.empty() ? low : high).getAsInteger(10, last))
      file = "";
  }
  bool overlaps(const Registers &other) const {
    return (file == "v" || file == "a") && file == other.file &&
           first <= other.last && other.first <= last;
  }

  StringRef file;
  int first = 0;
  int last = 0;
};
} // namespace

static std::vector<AssemblyLine> parseLines(StringRef instructions) {
  std::vector<AssemblyLine> lines;
  for (StringRef text : llvm::split(instructions, '\n')) {
    auto [opcode, rest] = llvm::getToken(text);
    if (opcode.empty())
      continue;
    AssemblyLine &line =
        lines.emplace_back(AssemblyLine{text.trim(), opcode, {}});
    for (StringRef operand : llvm::split(rest, ','))
      line.operands.push_back(llvm::getToken(operand).first);
  }
  return lines;
}

/// The instructions that must pass before the data of `store` may change.
static int waitStatesAfter(const AssemblyLine &store,
                           const Processor &processor) {
  bool isBuffer = store.opcode.starts_with("buffer_store");
  bool isWide =
      store.opcode.ends_with("dwordx3") || store.opcode.ends_with("dwordx4");
  if (!processor.isCdna() || !isWide || !store.opcode.contains("_store") ||
      store.operands.size() < (isBuffer ? 4 : 2))
    return 0;
  bool registerOffset = isBuffer && Registers(store.operands[3]).file == "s";
  return (processor.architecture >= Architecture::CDNA3 ? 2 : 1) -
         registerOffset;
}

Error wavetune::checkStoreHazards(StringRef instructions,
                                  const Processor &processor) {
  std::vector<AssemblyLine> lines = parseLines(instructions);
  for (auto [index, store] : llvm::enumerate(lines)) {
    int needed = waitStatesAfter(store, processor);
    for (size_t next = index + 1; needed > 0 && next < lines.size(); ++next) {
      const AssemblyLine &line = lines[next];
      Registers data(
          store.operands[store.opcode.starts_with("buffer") ? 0 : 1]);
      if (line.opcode.starts_with("v_") &&
          Registers(line.operands[0]).overlaps(data))
        return makeError(
            "store hazard: '{0}' overwrites the data of '{1}' too soon",
            line.text, store.text);
      int idle = 0;
      needed -=
          line.opcode == "s_nop" && llvm::to_integer(line.operands[0], idle)
              ? idle + 1
              : 1;
    }
  }
  return Error::success();
}

BankConflicts wavetune::holdAgainstOpcodes(BankConflicts conflicts,
                                           const LdsInstructions &emulated,
                                           StringRef instructions) {
  LdsInstructions difference = emulated;
  for (const AssemblyLine &line : parseLines(instructions)) {
    if (!line.opcode.starts_with("ds_"))
      continue;
    auto [verb, rest] = line.opcode.substr(StringRef("ds_").size()).split('_');
    bool isWrite = verb.starts_with("write") || verb.starts_with("store");
    // The forms with two addresses have no bits right after a plain verb.
    int bits = 0;
    bool isPlain =
        llvm::is_contained({"read", "write", "load", "store"}, verb) &&
        rest.consume_front("b") && !rest.consumeInteger(10, bits);
    --difference[{isWrite, isPlain ? bits / 8 : 0}];
  }
  for (auto [kind, count] : difference)
    if (count != 0)
      (kind.first ? conflicts.writes : conflicts.reads) = std::nullopt;
  return conflicts;
}
