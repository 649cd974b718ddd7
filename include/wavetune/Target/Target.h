// Who a device is. No other code splits an arch string.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_TARGET_TARGET_H
#define WAVETUNE_TARGET_TARGET_H

#include "wavetune/Target/Processor.h"

#include <optional>
#include <string>

namespace wavetune {

enum class Feature : uint8_t { Any, Off, On };

/// How two targets relate, from the closest to the furthest.
enum class Relation : uint8_t {
  /// They state the same things.
  Same,
  /// One states something that the other leaves open, and nothing conflicts.
  Compatible,
  /// The processor is the same, but a feature or a count conflicts.
  SameProcessor,
  Unrelated,
};

/// An AMD processor with its features and counts, or a host CPU.
class Target {
public:
  /// Parses, in any letter case and with features in any order:
  ///  - `gfx942`, `gfx942:sramecc+:xnack-`, `amdgcn-amd-amdhsa--gfx942:xnack-`,
  ///    and a processor that has no `Processor` row, or is newer than our LLVM;
  ///  - either with `:on=gfx1103`, for a GPU that only poses as that processor;
  ///  - a chip's name, such as `MI300X`, which brings its counts;
  ///  - `host`, the CPU that we run on. A CPU name, an ISA and `threads=N` may
  ///    follow, each after a colon; only what is left out is detected.
  static Expected<Target> parse(StringRef text);

  /// The AMD target that LLVM's `target-cpu` and `target-features` describe.
  static Expected<Target> fromLlvm(StringRef cpu, StringRef features);

  /// Returns this target with the counts that are given replaced. It is an
  /// error if one is not positive, or if the target is a host.
  Expected<Target> withCounts(std::optional<int64_t> numCu,
                              std::optional<int64_t> numXcd) const;

  /// What the GPU really is, where `HSA_OVERRIDE_GFX_VERSION` makes it pose as
  /// this processor; otherwise empty. Such a GPU conflicts with a real one.
  StringRef realProcessor() const { return real; }
  /// This target as compilers and the runtime see it, with no `realProcessor`.
  Target apparent() const;

  bool isHost() const { return isa != nullptr; }
  bool isKnownToLlvm() const;

  /// The canonical spelling, which `parse` takes back. The CU and XCD counts
  /// are not part of it.
  std::string str() const;
  /// `str` with the known counts, for messages.
  std::string describe() const;
  /// The part of a database key that a lookup never crosses: `gfx942`, or
  /// `host:znver4:avx512`.
  std::string processorKey() const;

  /// The name that LLVM knows the processor or CPU by.
  StringRef cpuName() const { return cpu; }
  /// LLVM's `target-features`: the ISA's, or the features that are stated.
  std::string llvmFeatures() const;
  /// Null on a host, and on an AMD processor that has no row.
  const Processor *processor() const { return row; }
  /// Null on an AMD target.
  const HostIsa *hostIsa() const { return isa; }
  /// What the CPU has for `type` beyond the ISA, or null.
  const HostExtension *extensionFor(ElementType type) const;
  Fp8Kind fp8() const { return row ? row->fp8 : Fp8Kind::None; }

  Feature sramEcc() const { return sramEccSetting; }
  Feature xnack() const { return xnackSetting; }
  std::optional<int> numCu() const { return cus; }
  std::optional<int> numXcd() const { return xcds; }
  /// The threads that a host kernel may use.
  int threads() const { return threadCount; }

  bool operator==(const Target &) const = default;

private:
  Target() = default;
  static Expected<Target> parseHost(ArrayRef<StringRef> fields);
  static Expected<Target> parseAmd(StringRef name, ArrayRef<StringRef> fields);

  std::string cpu, real;
  const Processor *row = nullptr;
  const HostIsa *isa = nullptr;
  /// Each at its `cpuidBit`.
  uint32_t extensions = 0;
  Feature sramEccSetting = Feature::Any;
  Feature xnackSetting = Feature::Any;
  std::optional<int> cus;
  std::optional<int> xcds;
  int threadCount = 1;
};

Relation relate(const Target &a, const Target &b);

/// Whether `asked`, as a user wrote it, names `device`.
bool namesDevice(const Target &asked, const Target &device);

/// Fails if this machine's CPU lacks the ISA of `target`, a host.
Error checkRunsOnThisHost(const Target &target);

} // namespace wavetune

#endif // WAVETUNE_TARGET_TARGET_H
