// The static library of an export.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Parts.h"

#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/StringSaver.h"

using namespace wavetune;

Expected<std::string> wavetune::makeArchive(const Export &library,
                                            Linking linking) {
  WT_TRY(std::string entryPoints, makeEntryPoints(library, linking));
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver names(allocator);
  std::vector<llvm::NewArchiveMember> members;
  auto add = [&](const llvm::Twine &name, StringRef object) {
    members.emplace_back(
        llvm::MemoryBufferRef(object, names.save(name + ".o")));
  };

  add(library.name + "_" + exportId(library), entryPoints);
  add("wavetune_calls", embedded::callsObject());
  if (library.isHost())
    add("wavetune_host", embedded::hostObject());
  else
    add("wavetune_hip", embedded::hipObject());
  for (const ExportedFunction &function : library.functions)
    for (const ExportedBucket &bucket : function.buckets)
      for (const std::optional<ExportedKernel> &kernel : bucket.kernels)
        if (kernel && library.isHost())
          add(kernel->objectSymbol, kernel->object);

  WT_TRY(std::unique_ptr<llvm::MemoryBuffer> archive,
         llvm::writeArchiveToBuffer(members,
                                    llvm::SymtabWritingMode::NormalSymtab,
                                    llvm::object::Archive::K_GNU,
                                    /*Deterministic=*/true, /*Thin=*/false));
  return archive->getBuffer().str();
}
