// The parts of an export, and the facts that they share.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_EXPORT_PARTS_H
#define WAVETUNE_LIB_EXPORT_PARTS_H

#include "wavetune/Export/Export.h"

namespace wavetune {

std::string makeHeader(const Export &library);
std::string makeManifest(const Export &library);
/// A static library gets its knowledge of the CPU from the C compiler's.
enum class Linking : uint8_t { Static, Shared };
Expected<std::string> makeArchive(const Export &library, Linking linking);
/// The object file with the tables and the functions that the header declares.
Expected<std::string> makeEntryPoints(const Export &library, Linking linking);

inline std::string packName(const std::string &function) {
  return function + "_pack_b";
}

/// Tells apart exports that share a name, in the symbols that would clash.
std::string exportId(const Export &library);
/// The function that picks by shape.
inline std::string dispatcherName(const Export &library) {
  return library.name + "_gemm";
}
inline std::string workspaceSizeName(StringRef function) {
  return function.str() + "_workspace_size";
}
inline std::string lastErrorName(const Export &library) {
  return library.name + "_last_error";
}

/// What a program must link besides: `hip`, `openmp` or `none`.
StringRef runtimeOf(const Export &library);
std::string describeTargets(const Export &library);
inline Fp8Kind encodingOn(const Target &target, const GemmProblem &problem) {
  return target.isHost() ? (problem.encoding == Fp8Kind::Fnuz ? Fp8Kind::Fnuz
                                                              : Fp8Kind::Ocp)
                         : target.fp8();
}

/// What each pointer of a call must be a multiple of.
int alignmentOf(const Export &library, const GemmProblem &problem);
std::string kernelFile(const Export &library, const GemmProblem &problem,
                       const Target &target);

/// Files of this directory, and the objects of `Runtime/`.
namespace embedded {
StringRef types();
StringRef packageTemplate();
StringRef callsObject();
StringRef hipObject();
StringRef hostObject();
} // namespace embedded

} // namespace wavetune

#endif // WAVETUNE_LIB_EXPORT_PARTS_H
