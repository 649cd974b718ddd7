// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/MlirGemms.h"

#include "MlirExcerpts.h"
#include "wavetune/Ops/Gemm/Linalg/Constants.h"
#include "wavetune/Ops/Gemm/Linalg/Coverage.h"
#include "wavetune/Ops/Gemm/Linalg/GemmMatcher.h"
#include "wavetune/Ops/Gemm/Linalg/RockGemm.h"
#include "wavetune/Support/Input.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

#include <set>

using namespace mlir;
using namespace wavetune;

static constexpr llvm::StringLiteral byteOrderMark = "\xEF\xBB\xBF";

bool wavetune::looksLikeMlir(StringRef path, StringRef contents) {
  if (path.ends_with_insensitive(".mlir") ||
      isBytecode(llvm::MemoryBufferRef(contents, path)))
    return true;
  contents.consume_front(byteOrderMark);
  llvm::Regex start(
      R"(^(//|"builtin\.module"|(builtin\.)?module[ {]|)"
      R"((func|util)\.func |[#!][[:alnum:]_.]+ = [[:alpha:]#!]+))");
  return start.match(contents.ltrim().take_front(256));
}

/// Whether a user would expect the op `name` among the GEMMs.
static bool isProduct(StringRef name) {
  static const std::set<StringRef> products = {
      "addmm",  "attention", "baddbmm", "bmm",         "contract",
      "conv",   "conv2d",    "conv3d",  "convolution", "dot",
      "einsum", "gemm",      "linear",  "matmul",      "mm"};
  SmallVector<StringRef> words;
  llvm::SplitString(name.split('.').second, words, "._");
  return llvm::any_of(
      words, [](StringRef word) { return products.contains(word.lower()); });
}

static Error notRead() {
  return makeError("only linalg ops, and rock.gemm in a file in generic form, "
                   "are read; lower it to linalg, or print the file with "
                   "--mlir-print-op-generic");
}

namespace {
class Reader {
public:
  Reader(StringRef path, std::vector<DynamicSizes> sizes, bool fuse)
      : path(path), sizes(std::move(sizes)), fuse(fuse) {
    DialectRegistry registry;
    registerAllDialects(registry);
    context.appendDialectRegistry(registry);
    context.allowUnregisteredDialects();
    context.printOpOnDiagnostic(false);
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &diagnostic) { remember(diagnostic); });
  }

  Expected<MlirGemms> read(StringRef contents);

private:
  void remember(Diagnostic &diagnostic);
  LogicalResult parse(StringRef contents);
  Error addExcerpt(const MlirExcerpts &excerpts,
                   const MlirExcerpts::Statement &statement);
  void leaveOut(StringRef place, StringRef name, Error cause,
                Operation *op = nullptr);
  MlirGemms finish();
  std::string placeOf(Operation *op) const;
  std::string placeOf(const MlirExcerpts::Statement &statement) const {
    return (path + ":" + Twine(statement.line)).str();
  }
  Error addProblems(Operation *op, StringRef place);
  Expected<std::vector<LinalgGemm>> gemmsOf(linalg::LinalgOp op);

  StringRef path;
  std::vector<DynamicSizes> sizes;
  bool fuse;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  llvm::SourceMgr sources;
  /// Has the ops' places in this file, which their `loc(...)` would hide.
  AsmParserState places;
  Block top;
  /// The first error that MLIR reported, and its line if it has one.
  std::string complaint, complaintLine;
  /// Whether the whole file is valid, so that an op's neighbours can be read.
  bool isWhole = false;
  /// One for each of `sizes`.
  std::vector<GemmMatcher> matchers;
  Coverage coverage;
  MlirGemms result;
};
} // namespace

void Reader::remember(Diagnostic &diagnostic) {
  if (!complaint.empty() ||
      diagnostic.getSeverity() != DiagnosticSeverity::Error)
    return;
  complaint = diagnostic.str();
  if (auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
      place && place.getLine())
    complaintLine = ":" + std::to_string(place.getLine());
}

LogicalResult Reader::parse(StringRef contents) {
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(contents, path), {});
  llvm::MemoryBufferRef buffer = *sources.getMemoryBuffer(1);
  // Only the ops that we read need to be valid.
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  return isBytecode(buffer)
             ? readBytecodeFile(buffer, &top, config)
             : parseAsmSourceFile(sources, &top, config, &places);
}

std::string Reader::placeOf(Operation *op) const {
  const AsmParserState::OperationDefinition *place = places.getOpDef(op);
  if (!place)
    return path.str();
  return llvm::formatv("{0}:{1}", path,
                       sources.FindLineNumber(place->loc.Start));
}

Expected<std::vector<LinalgGemm>> Reader::gemmsOf(linalg::LinalgOp op) {
  std::vector<LinalgGemm> gemms;
  matchers.resize(sizes.size());
  for (auto [dynamic, matcher] : llvm::zip_equal(sizes, matchers)) {
    if (!isWhole) {
      WT_TRY(gemms.emplace_back(),
             matchGemm(op, dynamic, /*throughViews=*/false));
      continue;
    }
    WT_TRY(GemmReadings readings, matcher.match(op, dynamic));
    gemms.push_back(fuse ? readings.fused : readings.alone);
  }
  return gemms;
}

Error Reader::addProblems(Operation *op, StringRef place) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  complaint.clear();
  if (structured && failed(verify(op)))
    return makeError("{0}", complaint);
  if (!isRockGemm(op) && !(structured && isContraction(structured))) {
    if (!isProduct(op->getName().getStringRef()))
      return Error::success();
    return structured ? makeError("it is not a plain GEMM") : notRead();
  }
  std::vector<GemmProblem> problems;
  bool packsB = false;
  if (structured) {
    WT_TRY(std::vector<LinalgGemm> gemms, gemmsOf(structured));
    for (const LinalgGemm &gemm : gemms)
      problems.push_back(gemm.problem);
    packsB = canPackB(gemms.front());
  } else {
    for (const DynamicSizes &dynamic : sizes) {
      WT_TRY(problems.emplace_back(), matchRockGemm(op, dynamic));
    }
  }
  coverage.take(problems.front());
  for (const GemmProblem &problem : problems)
    result.list.add(problem, {.place = place.str(),
                              .fp8 = fp8KindOf(op),
                              .packsB = packsB,
                              .calls = 1});
  return Error::success();
}

Error Reader::addExcerpt(const MlirExcerpts &excerpts,
                         const MlirExcerpts::Statement &statement) {
  bool isGeneric = statement.name == "linalg.generic";
  if (!isGeneric && !isProduct(statement.name))
    return Error::success();
  if (!statement.rest.starts_with("linalg."))
    return notRead();
  if (statement.name.contains("matmul_transpose_"))
    return makeError("MLIR 22 has removed this op; write it as {0} with "
                     "indexing_maps, or run your older mlir-opt with "
                     "--linalg-generalize-named-ops",
                     statement.name.split("_transpose_").first);
  StringRef op = MlirExcerpts::extentOf(statement);
  // A product is a reduction that multiplies; its attributes may be an alias.
  if (isGeneric &&
      (!op.contains("arith.mul") ||
       (op.contains("iterator_types") && !op.contains("reduction"))))
    return Error::success();
  WT_TRY(std::string text, excerpts.standAlone(op));
  Block block;
  complaint.clear();
  if (failed(parseSourceString(text, &block, ParserConfig(&context, false))))
    return makeError("{0}", complaint);
  return addProblems(&block.back(), placeOf(statement));
}

void Reader::leaveOut(StringRef place, StringRef name, Error cause,
                      Operation *op) {
  if (!cause)
    return;
  result.leftOut.push_back(
      llvm::formatv("{0}: {1}: {2}", place, name, toString(std::move(cause))));
  if (name.contains("conv") || name.contains("vec") || name.ends_with(".dot"))
    return;
  result.list.leaveOut(result.leftOut.back());
  coverage.leave(isWhole ? op : nullptr);
}

MlirGemms Reader::finish() {
  result.list.summaries = {path.str() + ": " + coverage.describe()};
  return std::move(result);
}

/// IREE's functions are written as MLIR's own. The names have the same length,
/// so every place in the file stays.
static std::string withPlainFunctions(StringRef contents) {
  std::string text = contents.str();
  for (StringRef name : {"util.func ", "util.return", "util.call "})
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos;)
      text.replace(at, 4, "func");
  return text;
}

Expected<MlirGemms> Reader::read(StringRef contents) {
  contents.consume_front(byteOrderMark);
  bool isRenamed = contents.contains("util.func ") &&
                   !isBytecode(llvm::MemoryBufferRef(contents, path));
  if (succeeded(parse(isRenamed ? withPlainFunctions(contents) : contents))) {
    isWhole =
        llvm::all_of(top, [](Operation &op) { return succeeded(verify(&op)); });
    if (fuse && !isWhole)
      result.whyUnfused =
          llvm::formatv("{0}{1}: {2}", path, complaintLine, complaint);
    // As in `mlir-opt`, symbols at the top find each other.
    ModuleOp module = ModuleOp::create(UnknownLoc::get(&context));
    module.getBody()->getOperations().splice(module.end(), top.getOperations());
    top.push_back(module);
    top.walk([&](Operation *op) {
      StringRef name = op->getName().getStringRef();
      if (!isa<linalg::LinalgOp>(op) && !isProduct(name))
        return;
      std::string place = placeOf(op);
      leaveOut(place, name, addProblems(op, place), op);
    });
    return finish();
  }
  // MLIR cannot skip an op whose syntax it does not know.
  llvm::Regex unknownOp(
      "not found for custom op|^custom op '[^']*' is unknown");
  std::string refusal =
      llvm::formatv("{0}{1}: {2}", path, complaintLine, complaint);
  if (!unknownOp.match(complaint) && !isRenamed)
    return makeError("{0}", refusal);
  if (fuse)
    result.whyUnfused = refusal;
  MlirExcerpts excerpts(contents);
  for (const MlirExcerpts::Statement &statement : excerpts.statements)
    leaveOut(placeOf(statement), statement.name,
             addExcerpt(excerpts, statement));
  if (result.list.problems.empty() && result.leftOut.empty())
    return makeError("{0}", refusal);
  return finish();
}

Expected<MlirGemms> wavetune::readMlirGemms(StringRef path, StringRef contents,
                                            ArrayRef<StringRef> dims,
                                            bool fuse) {
  WT_TRY(std::vector<DynamicSizes> sizes, parseDims(dims));
  if (!isBytecode(llvm::MemoryBufferRef(contents, path)))
    WT_CHECK(checkNesting(path, contents, "//"));
  return Reader(path, std::move(sizes), fuse).read(contents);
}
