// Compiles an export's kernels, and gathers its files.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Parts.h"
#include "wavetune/Ops/Gemm/HostShape.h"
#include "wavetune/Ops/Gemm/Kernels/Build.h"
#include "wavetune/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

using namespace wavetune;

/// A program may hold kernels of one problem for several instruction sets, and
/// from several exports, so each is named for its code.
static Error addHostObject(ExportedKernel &kernel, const GemmProblem &problem,
                           const GemmParams &params, const Target &target) {
  WT_TRY(std::string text, compileGemm(problem, params, target, Emit::Llvm));
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module =
      llvm::parseAssemblyString(text, diagnostic, context);
  if (!module)
    return makeError("cannot read the kernel's LLVM IR: {0}",
                     diagnostic.getMessage());

  kernel.extension =
      HostShape(problem, std::get<HostParams>(params), target).extension;
  kernel.objectSymbol = problem.symbol() + "_" + digestOf(text);
  llvm::Function *entry =
      module->getFunction(kernel.plan.launches.front().symbol);
  entry->setName(kernel.objectSymbol);
  entry->setLinkage(llvm::GlobalValue::WeakODRLinkage);
  entry->setVisibility(llvm::GlobalValue::HiddenVisibility);
  // Loops then lie in cache lines as they did when they were timed, wherever
  // the user's linker puts them.
  for (llvm::Function &function : *module)
    if (!function.isDeclaration())
      function.setAlignment(llvm::Align(64));
  WT_TRY(kernel.object, emitHostObject(*module, target));
  return Error::success();
}

Expected<ExportedKernel>
ExportedKernel::compileToLink(const GemmProblem &problem,
                              const GemmParams &params, const Target &target,
                              StringRef match) {
  ExportedKernel kernel = {toString(params), match.str(),
                           planGemm(problem, params, target)};
  WT_CHECK(target.isHost() ? addHostObject(kernel, problem, params, target)
                           : compileGemm(problem, params, target, Emit::Binary)
                                 .moveInto(kernel.binary));
  return kernel;
}

Expected<ExportedKernel> ExportedKernel::compile(const GemmProblem &problem,
                                                 const GemmParams &params,
                                                 const Target &target,
                                                 StringRef match) {
  WT_TRY(ExportedKernel kernel, compileToLink(problem, params, target, match));
  if (target.isHost()) {
    WT_TRY(kernel.binary, compileGemm(problem, params, target, Emit::Binary));
  }
  return kernel;
}

int64_t ExportedFunction::workspaceBytes() const {
  int64_t bytes = 0;
  for (const ExportedBucket &bucket : buckets)
    for (const std::optional<ExportedKernel> &kernel : bucket.kernels)
      if (kernel)
        bytes = std::max(bytes, kernel->plan.workspaceBytes);
  return bytes;
}

/// What a running program can tell `target` by, as a file name.
static std::string deviceKey(const Target &target) {
  if (target.isHost())
    return target.hostIsa()->name.str();
  std::string key = target.str();
  llvm::replace(key, ':', '_');
  return target.numCu() ? key + "_cu" + std::to_string(*target.numCu()) : key;
}

static Error checkDistinct(const Target &a, const Target &b) {
  if (a.isHost() != b.isHost())
    return makeError("one library cannot serve both {0} and {1}, as a pointer "
                     "does not say whose memory it is: "
                     "export each with a --name of its own",
                     a.str(), b.str());
  if (deviceKey(a) == deviceKey(b))
    return makeError("a program could not choose between {0} and {1}: "
                     "export each with a --name of its own",
                     a.describe(), b.describe());
  return Error::success();
}

Expected<Export> Export::create(StringRef name, ArrayRef<Target> targets) {
  if (!llvm::Regex("^[A-Za-z][A-Za-z0-9_]{0,63}$").match(name))
    return makeError("the name '{0}' cannot start a C function's: use a "
                     "letter, and then up to 63 letters, digits or underscores",
                     name);
  Export library = {name.str()};
  for (const Target &target : targets) {
    if (llvm::is_contained(library.targets, target))
      continue;
    for (const Target &other : library.targets)
      WT_CHECK(checkDistinct(other, target));
    library.targets.push_back(target);
  }
  if (library.isHost())
    llvm::sort(library.targets, [](const Target &a, const Target &b) {
      return a.hostIsa() < b.hostIsa();
    });
  return library;
}

std::string wavetune::exportId(const Export &library) {
  std::string text = describeTargets(library);
  for (const ExportedFunction &function : library.functions)
    text += "\n" + function.problem.key();
  return digestOf(text);
}

StringRef wavetune::runtimeOf(const Export &library) {
  if (!library.isHost())
    return "hip";
  return llvm::any_of(library.targets,
                      [](const Target &target) { return target.threads() > 1; })
             ? "openmp"
             : "none";
}

std::string wavetune::describeTargets(const Export &library) {
  return llvm::join(
      llvm::map_range(library.targets, std::mem_fn(&Target::describe)), ", ");
}

int wavetune::alignmentOf(const Export &library, const GemmProblem &problem) {
  if (!library.isHost())
    return 16;
  return problem.hasScales()
             ? 4
             : std::max(byteSize(problem.aType), byteSize(problem.cType));
}

std::string wavetune::kernelFile(const Export &library,
                                 const GemmProblem &problem,
                                 const Target &target) {
  return llvm::formatv("{0}-kernels/{1}/{2}.{3}", library.name,
                       deviceKey(target), problem.symbol(),
                       target.isHost() ? "so" : "hsaco");
}

static std::string makePackage(const Export &library) {
  llvm::StringMap<std::string> values = {{"NAME", library.name},
                                         {"LIBRARY", library.libraryFile()},
                                         {"RUNTIME", runtimeOf(library).str()}};
  std::string text;
  bool isVariable = false;
  for (StringRef piece : llvm::split(embedded::packageTemplate(), '@')) {
    text += isVariable ? StringRef(values.at(piece)) : piece;
    isVariable = !isVariable;
  }
  return text;
}

Expected<std::string> Export::sharedLibrary() const {
  WT_TRY(std::string archive, makeArchive(*this, Linking::Shared));
  SmallVector<StringRef> openMp;
  if (runtimeOf(*this) == "openmp")
    openMp.push_back("GOMP_parallel");
  return linkArchive(archive, openMp);
}

Expected<std::vector<ExportedFile>> Export::files() const {
  WT_TRY(std::string archive, makeArchive(*this, Linking::Static));
  std::vector<ExportedFile> files;
  for (const ExportedFunction &function : functions)
    for (const ExportedBucket &bucket : function.buckets)
      for (auto [kernel, target] : llvm::zip_equal(bucket.kernels, targets))
        if (kernel)
          files.push_back(
              {kernelFile(*this, bucket.problem, target), kernel->binary});
  files.push_back({libraryFile(), std::move(archive)});
  files.push_back({headerFile(), makeHeader(*this)});
  files.push_back({manifestFile(), makeManifest(*this)});
  files.push_back(
      {StringRef(name).lower() + "-config.cmake", makePackage(*this)});
  return files;
}
