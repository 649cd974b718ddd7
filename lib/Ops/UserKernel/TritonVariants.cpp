// Variants of a Triton kernel, whose parameters are the keywords of its launch.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LaunchedVariants.h"
#include "Triton.h"
#include "wavetune/Support/Files.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;
namespace json = llvm::json;

constexpr StringRef wavesKeyword = "waves_per_eu";

namespace {
class TritonVariants final : public LaunchedVariants {
public:
  TritonVariants(const SweepSpec &spec, const SweepOptions &options,
                 const KernelSpec &kernel)
      : LaunchedVariants(spec, options), kernel(kernel) {}

  Expected<SweptKernel> run();

private:
  std::vector<CompilePool::Pending> submit(const Variant &variant) override;
  Expected<Compiled> finish(const Variant &variant,
                            std::vector<Message> replies) override;

  const KernelSpec &kernel;
};
} // namespace

static json::Value describeArgument(const KernelArgument &argument) {
  json::Object fields{{"name", json::fixUTF8(argument.name)}};
  std::visit([&](const auto &value) { fields["type"] = toString(value.type); },
             argument.value);
  if (const auto *buffer = std::get_if<BufferArgument>(&argument.value))
    fields["bytes"] = buffer->count * byteSize(buffer->type);
  else
    fields["bits"] =
        std::to_string(std::get<ScalarArgument>(argument.value).bits);
  return fields;
}

/// Triton specialises on the arguments, so each workload has its own build.
std::vector<CompilePool::Pending>
TritonVariants::submit(const Variant &variant) {
  json::Object keywords = toJson(spec.space.valuesAt(variant.point));
  if (const std::optional<WavesPerEu> &pair = variant.pairs[0])
    keywords[wavesKeyword] = pair->min;
  std::vector<CompilePool::Pending> parts;
  for (const KernelWorkload &workload : workloadsAt(kernel, variant.point))
    parts.push_back(askTriton(
        std::get<SourceSpec>(spec.mode), spec.directory, options.target,
        *options.pool,
        json::Object{
            {"kernel", json::fixUTF8(kernel.name)},
            {"parameters", json::Object(keywords)},
            {"arguments", json::Array(llvm::map_range(workload.arguments,
                                                      describeArgument))}}));
  return parts;
}

/// The arguments that are left once Triton has made constants of some.
static std::vector<KernelArgument> passedArguments(const KernelWorkload &launch,
                                                   const json::Array &passed) {
  std::vector<KernelArgument> arguments;
  for (const json::Value &value : passed) {
    const json::Object &each = *value.getAsObject();
    if (std::optional<int64_t> index = each.getInteger("buffer")) {
      arguments.push_back(launch.arguments[*index]);
      continue;
    }
    using enum ElementType;
    const ElementType types[] = {U8, U16, U32, U64};
    ScalarArgument scalar = {
        types[llvm::Log2_64(each.getInteger("size").value_or(1))]};
    llvm::to_integer(each.getString("bits").value_or(""), scalar.bits);
    arguments.push_back({launch.place, "a scalar", scalar});
  }
  return arguments;
}

auto TritonVariants::finish(const Variant &variant,
                            std::vector<Message> replies)
    -> Expected<Compiled> {
  Compiled done = {.launches = workloadsAt(kernel, variant.point),
                   .pairs = variant.pairs};
  for (auto [launch, reply] : llvm::zip_equal(done.launches, replies)) {
    WT_TRY(json::Object built, tritonAnswer(reply));
    entries.front().compiler = built.getString("version").value_or("");
    launch.code = llvm::fromHex(built.getString("code").value_or(""));
    launch.symbol = built.getString("symbol").value_or("");
    launch.block = {uint32_t(built.getInteger("threads").value_or(1)), 1, 1};
    launch.dynamicLdsBytes = built.getInteger("lds").value_or(0);
    launch.arguments = passedArguments(launch, *built.getArray("passed"));
    if (launch.dynamicLdsBytes > processor.ldsBytes)
      return makeError("it needs {0} bytes of LDS, and {1} has {2}",
                       launch.dynamicLdsBytes, processor.name,
                       processor.ldsBytes);
    WT_CHECK(checkExtents(launch, maxBlockSize));
    WT_TRY(KernelFacts facts,
           factsOfLaunches(launch.code, launch.symbol, launch, processor));
    // Triton adds pointers to scratch memory, which are null where it needs
    // none.
    launch.arguments.resize(
        facts.parameters.size(),
        {launch.place, "scratch", ScalarArgument{ElementType::U64}});
    facts.ldsBytes += int(launch.dynamicLdsBytes);
    if (done.facts.empty())
      done.facts.push_back(std::move(facts));
  }
  return done;
}

Expected<SweptKernel> TritonVariants::run() {
  if (kernel.workloads.empty())
    return makeError(
        "{0}: '{1}' has no workloads, from which Triton takes the types "
        "of its arguments; add one",
        kernel.place, kernel.name);
  WT_TRY(std::vector<WavesPerEu> toTry, pairsOf(kernel));
  if (spec.space.valuesAt(0).contains(wavesKeyword.str()))
    toTry.clear();
  bool choosesWaves = !toTry.empty();
  addKernel(kernel, {.target = options.target, .kernel = kernel.name},
            std::move(toTry),
            /*isOneOfSeveral=*/false);
  WT_TRY(context, readWholeFile(std::get<SourceSpec>(spec.mode).file));
  WT_TRY(std::vector<SweptKernel> kernels, search());
  if (std::optional<KernelEntry> &entry = kernels.front().entry;
      entry && choosesWaves) {
    entry->parameters[wavesKeyword.str()] =
        std::to_string(entry->wavesPerEu ? entry->wavesPerEu->min : 0);
    entry->wavesPerEu.reset();
  }
  return std::move(kernels.front());
}

Expected<std::vector<SweptKernel>>
wavetune::sweepTriton(const SweepSpec &spec, const SweepOptions &options) {
  std::vector<SweptKernel> kernels;
  for (const KernelSpec &kernel : spec.kernels) {
    WT_TRY(kernels.emplace_back(), TritonVariants(spec, options, kernel).run());
  }
  return kernels;
}
