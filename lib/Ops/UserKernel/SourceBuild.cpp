// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SourceBuild.h"

#include "wavetune/Codegen/Emit.h"
#include "wavetune/Database/KernelExport.h"
#include "wavetune/Ops/UserKernel/Sweep.h"
#include "wavetune/Ops/UserKernel/UserCode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace wavetune;

/// Past any attribute group that a compiler numbers.
constexpr unsigned firstOwnGroup = 1'000'000;

/// Where the attribute groups end in the definition of `symbol`.
static Expected<size_t> endOfGroups(StringRef ir, StringRef symbol) {
  std::string quoted;
  llvm::raw_string_ostream os(quoted);
  llvm::printEscapedString(symbol, os);
  llvm::Regex header(llvm::formatv(R"(^define [^@]* @"?{0}"?\(.*\).* #[0-9]+)",
                                   llvm::Regex::escape(quoted))
                         .str());
  SmallVector<StringRef> match;
  for (StringRef line : llvm::split(ir, '\n'))
    if (line.starts_with("define ") && header.match(line, &match))
      return match[0].end() - ir.begin();
  return makeError("the compiler's IR has no definition of '{0}'", symbol);
}

/// Text is edited, since the IR may be another LLVM's. Of a function's
/// attribute groups, the last wins.
static Expected<std::string> applyEdits(std::string ir,
                                        ArrayRef<KernelEdit> edits) {
  unsigned group = firstOwnGroup;
  for (const KernelEdit &edit : edits) {
    WT_TRY(size_t end, endOfGroups(ir, edit.symbol));
    ir.insert(end, " #" + std::to_string(++group));
    ir += llvm::formatv(R"(attributes #{0} = {{ "{1}"="{2}")", group,
                        wavesPerEuAttrName, edit.wavesPerEu.str());
    if (edit.bounds)
      ir += llvm::formatv(R"( "{0}"="{1},{2}")", blockSizeAttrName,
                          edit.bounds->minThreads, edit.bounds->maxThreads);
    ir += " }\n";
  }
  return ir;
}

static Expected<Message> replyOf(CompilePool::Pending pending) {
  WT_TRY(Build build, pending.get());
  if (!build.failure.empty())
    return makeError("{0}", build.failure);
  return std::move(build.reply);
}

/// Words travel as blobs, since a path need not be UTF-8.
Message wavetune::sweepRequest(StringRef step, StringRef directory,
                               const Target &target, const Words &words,
                               std::string input) {
  Message message = {
      llvm::json::Object{{"step", step.str()}, {"target", target.str()}},
      {directory.str(), std::move(input)}};
  llvm::append_range(message.blobs, words);
  return message;
}

/// A source that defines one of them itself would ignore the candidate.
static Words withMacros(Words command, const ParameterValues &macros) {
  if (!macros.empty())
    llvm::append_values(command, "-Werror=macro-redefined",
                        "-D" + sweepingMacro.str());
  for (const auto &[name, value] : macros)
    llvm::append_values(command, "-U" + name, "-D" + name + "=" + value);
  return command;
}

/// Runs the front end, whose words come first, and edits its IR, which `words`
/// then build.
static Expected<std::string> prepareInput(const Message &request,
                                          Words &words) {
  auto count = request.fields.getInteger("front_end").value_or(0);
  std::string ir = request.blobs[1];
  if (count) {
    WT_TRY(ir, runCompiler(Words(words.begin(), words.begin() + count), ""));
    words.erase(words.begin(), words.begin() + count);
  }
  std::vector<KernelEdit> edits;
  if (const llvm::json::Array *list = request.fields.getArray("edits")) {
    for (const llvm::json::Value &each : *list) {
      const llvm::json::Array &row = *each.getAsArray();
      auto number = [&](size_t i) {
        return int(row[i].getAsInteger().value_or(0));
      };
      edits.push_back({llvm::fromHex(row[0].getAsString().value_or("")),
                       {number(1), number(2)}});
      if (number(4))
        edits.back().bounds = {.minThreads = number(3),
                               .maxThreads = number(4)};
    }
  }
  return applyEdits(std::move(ir), edits);
}

static Expected<std::string> produce(StringRef step, const Target &target,
                                     StringRef input, const Words &words) {
  if (!words.empty())
    return runCompiler(words, input);
  if (step == "build")
    return compileLlvmText(input, target);
  return readLlvmFile(input, target);
}

/// The IR, and then each function's name and fingerprint.
static Expected<Message> answerMlir(StringRef path, const Target &target) {
  WT_TRY(LoweredMlir lowered, readMlirFile(path, target));
  Message reply = {.blobs = {std::move(lowered.ir)}};
  for (const auto &[name, fingerprint] : lowered.fingerprints)
    llvm::append_values(reply.blobs, name, fingerprint);
  return reply;
}

bool wavetune::isSweepRequest(const Message &request) {
  return request.fields.get("step");
}

Expected<Message> wavetune::answerSweepRequest(const Message &request) {
  StringRef step = request.fields.getString("step").value_or("");
  WT_TRY(Target target,
         Target::parse(request.fields.getString("target").value_or("")));
  if (std::error_code code = llvm::sys::fs::set_current_path(request.blobs[0]))
    return llvm::createFileError(request.blobs[0], code);
  if (step == "mlir")
    return answerMlir(request.blobs[1], target);
  Words words(request.blobs.begin() + 2, request.blobs.end());
  WT_TRY(std::string input, prepareInput(request, words));
  WT_TRY(std::string output, produce(step, target, input, words));
  if (step != "build")
    return Message{.blobs = {std::move(output)}};
  WT_TRY(std::string code, linkShared(output));
  return Message{.blobs = {std::move(output), std::move(code)}};
}

Expected<SourceBuild> SourceBuild::open(const SweepSpec &spec,
                                        const Target &target,
                                        CompilePool &pool) {
  const auto &source = std::get<SourceSpec>(spec.mode);
  std::string extension = llvm::sys::path::extension(source.file).lower();
  SourceBuild build(spec, target, pool);
  CompilePool::Pending reading;
  if (llvm::is_contained({".ll", ".bc", ".mlir"}, extension)) {
    build.hip.version = "LLVM " LLVM_VERSION_STRING;
    reading =
        build.request(extension == ".mlir" ? "mlir" : "llvm", {}, source.file);
  } else {
    WT_TRY(build.hip, HipCompiler::ask(source, spec.directory, target));
    ParameterValues macros = spec.space.valuesAt(0);
    reading = build.request("hip", withMacros(build.hip.frontEnd, macros));
    build.whole = build.request("build", withMacros(build.hip.whole, macros));
  }
  Expected<Message> reply = replyOf(std::move(reading));
  if (!reply)
    return withContext(source.file, reply.takeError());
  build.text = std::move(reply->blobs[0]);
  for (size_t i = 1; i + 1 < reply->blobs.size(); i += 2)
    build.mlirFingerprints[reply->blobs[i]] = reply->blobs[i + 1];
  return build;
}

CompilePool::Pending SourceBuild::submit(ArrayRef<KernelEdit> edits,
                                         const ParameterValues &macros) {
  bool parsesAgain = !macros.empty() && !hip.frontEnd.empty();
  Words words = parsesAgain ? withMacros(hip.frontEnd, macros) : Words();
  size_t frontEnd = words.size();
  llvm::append_range(words, hip.backEnd);
  Message message =
      sweepRequest("build", directory, target, words, parsesAgain ? "" : text);
  llvm::json::Array rows;
  for (const auto &[symbol, pair, bounds] : edits)
    rows.push_back(llvm::json::Array{llvm::toHex(symbol), pair.min, pair.max,
                                     bounds ? bounds->minThreads : 0,
                                     bounds ? bounds->maxThreads : 0});
  message.fields["front_end"] = frontEnd;
  message.fields["edits"] = std::move(rows);
  return pool->submit(std::move(message));
}

Expected<BuiltSource> SourceBuild::await(CompilePool::Pending &pending) {
  WT_TRY(Build build, pending.get());
  if (!build.failure.empty())
    return BuiltSource{.failure = std::move(build.failure)};
  return BuiltSource{std::move(build.reply.blobs[0]),
                     std::move(build.reply.blobs[1])};
}
