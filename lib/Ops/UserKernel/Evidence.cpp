// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Evidence.h"

#include "Command.h"
#include "wavetune/Support/Files.h"
#include "wavetune/Support/Input.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/OffloadBundle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MD5.h"
#include "llvm/Support/Regex.h"

using namespace wavetune;
using llvm::object::CompressedOffloadBundle;
using llvm::object::ELF64LEObjectFile;

static Error addReceipt(StringRef line, StringRef kernel, const Target &target,
                        Evidence &evidence) {
  WT_CHECK(checkNesting("receipt", line));
  WT_TRY(llvm::json::Value value, llvm::json::parse(line));
  llvm::json::Path::Root root("receipt");
  llvm::json::ObjectMapper fields(value, root);
  Receipt receipt;
  std::string builtFor;
  std::optional<std::string> pair;
  if (!fields || !fields.map("kernel", receipt.symbol) ||
      !fields.map("target", builtFor) || !fields.map("waves_per_eu", pair) ||
      !fields.map("effective", receipt.effective) ||
      !fields.mapOptional("fingerprint", receipt.fingerprint) ||
      !fields.mapOptional("in_source", receipt.own) ||
      !fields.map("min_threads", receipt.bounds.minThreads) ||
      !fields.map("max_threads", receipt.bounds.maxThreads) ||
      !fields.map("lds_bytes", receipt.bounds.ldsBytes))
    return root.getError();
  if (const KernelBounds &bounds = receipt.bounds;
      bounds.minThreads < 1 || bounds.minThreads > bounds.maxThreads ||
      bounds.maxThreads > maxBlockSize || bounds.ldsBytes < 0)
    return makeError("its threads or its LDS are out of range");
  receipt.wavesPerEu = pair.value_or("");
  std::optional<Target> built =
      llvm::expectedToStdOptional(Target::parse(builtFor));
  if (!built || relate(*built, target) == Relation::Unrelated)
    return Error::success();
  evidence.symbols.push_back(receipt.symbol);
  if (namesKernel(kernel, receipt.symbol))
    evidence.receipts.push_back(std::move(receipt));
  return Error::success();
}

/// The tail of `bytes` at each place where `magic` stands.
static std::vector<StringRef> tailsAt(StringRef bytes, StringRef magic) {
  std::vector<StringRef> tails;
  for (size_t at = bytes.find(magic); at != StringRef::npos;
       at = bytes.find(magic, at + 1))
    tails.push_back(bytes.drop_front(at));
  return tails;
}

/// The target's name ends with its processor and features, in every LLVM.
static bool isFor(StringRef object, const Processor &processor) {
  return llvm::Regex("amdg[a-z0-9.]+-amd-amdhsa-[a-z]*-" +
                     processor.name.str() + "([^0-9a-z]|$)")
      .match(object);
}

/// Bundles, fat binaries and archives all hold their code objects verbatim.
static void findPlainObjects(StringRef bytes, const Processor &processor,
                             std::vector<std::string> &objects) {
  for (StringRef tail : tailsAt(bytes, llvm::ELF::ElfMagic)) {
    llvm::ELF::Elf64_Ehdr header = {};
    std::memcpy(&header, tail.data(), std::min(tail.size(), sizeof(header)));
    // lld puts the section headers last.
    StringRef object = tail.take_front(
        header.e_shoff + uint64_t(header.e_shnum) * header.e_shentsize);
    if (header.e_machine == llvm::ELF::EM_AMDGPU &&
        header.e_type == llvm::ELF::ET_DYN && isFor(object, processor))
      objects.push_back(object.str());
  }
}

static std::vector<std::string> findCodeObjects(StringRef bytes,
                                                const Processor &processor) {
  std::vector<std::string> objects;
  findPlainObjects(bytes, processor, objects);
  for (StringRef tail : tailsAt(bytes, "CCOB")) {
    // Other data can hold these four letters too.
    auto header = llvm::expectedToStdOptional(
        CompressedOffloadBundle::CompressedBundleHeader::tryParse(tail));
    if (!header)
      continue;
    auto packed = llvm::MemoryBuffer::getMemBuffer(
        tail.take_front(header->FileSize.value_or(tail.size())), "",
        /*RequiresNullTerminator=*/false);
    // LLVM allocates whatever size the header claims.
    constexpr size_t maxRatio = 4096;
    if (header->UncompressedFileSize / maxRatio > packed->getBufferSize())
      continue;
    if (auto bundle = llvm::expectedToStdOptional(
            CompressedOffloadBundle::decompress(*packed)))
      findPlainObjects((*bundle)->getBuffer(), processor, objects);
  }
  return objects;
}

static Error hashCode(StringRef codeObject, llvm::MD5 &hash) {
  WT_TRY(ELF64LEObjectFile object,
         ELF64LEObjectFile::create({codeObject, "code object"}));
  for (llvm::object::SectionRef section : object.sections()) {
    WT_TRY(StringRef name, section.getName());
    if (name != ".text" && name != ".rodata")
      continue;
    WT_TRY(StringRef contents, section.getContents());
    hash.update(contents);
  }
  return Error::success();
}

static Error addCode(StringRef bytes, StringRef kernel,
                     const Processor &processor, Evidence &evidence) {
  llvm::MD5 hash;
  for (const std::string &object : findCodeObjects(bytes, processor)) {
    WT_TRY(auto kernels, readKernelFacts(object, processor));
    for (KernelFacts &facts : kernels) {
      evidence.symbols.push_back(facts.symbol);
      if (!namesKernel(kernel, facts.symbol))
        continue;
      evidence.facts.push_back(std::move(facts));
      WT_CHECK(hashCode(object, hash));
    }
  }
  if (!evidence.facts.empty())
    evidence.code = hash.final().digest().str();
  return Error::success();
}

Expected<Evidence> wavetune::readEvidence(StringRef kernel,
                                          const Target &target,
                                          StringRef receiptPath,
                                          StringRef codePath) {
  Evidence evidence;
  if (llvm::sys::fs::exists(receiptPath)) {
    WT_TRY(std::string text, readWholeFile(receiptPath));
    for (StringRef line : llvm::split(text, '\n'))
      if (!line.trim().empty())
        WT_CHECK(withContext("a line written to WAVETUNE_RECEIPT",
                             addReceipt(line, kernel, target, evidence)));
  }
  if (llvm::sys::fs::exists(codePath)) {
    WT_TRY(std::string bytes, readWholeFile(codePath));
    WT_CHECK(withContext(
        codePath, addCode(bytes, kernel, *target.processor(), evidence)));
  }
  return evidence;
}

bool wavetune::exceedsMaximum(const KernelFacts &facts, WavesPerEu pair,
                              const Processor &processor) {
  // Registers come in granules, so padding cannot reach every figure.
  return facts.occupancy >
         wavesAllowedByVgprs(processor, vgprBudget(processor, pair.max));
}

bool wavetune::missesMinimum(const KernelFacts &facts, WavesPerEu pair,
                             const Processor &processor) {
  return wavesAllowedByVgprs(processor, facts.vgprs) < pair.min;
}
