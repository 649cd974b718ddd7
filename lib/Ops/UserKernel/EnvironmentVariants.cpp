// Variants of an application, whose parameters are environment variables.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Application.h"
#include "Variants.h"
#include "wavetune/Ops/UserKernel/SweepInputs.h"
#include "wavetune/Runtime/DeviceBroken.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

constexpr StringRef staleCure =
    "note: the build must read the variables, and compile again when they "
    "change, as "
    "'make -B' does; 'code_object' must name the file that it makes";

static std::string textOf(const SpecCommand &command) {
  const auto *line = std::get_if<std::string>(&command);
  return line ? *line : llvm::join(std::get<1>(command), " ");
}

namespace {
class EnvironmentVariants final : public Variants {
public:
  EnvironmentVariants(const SweepSpec &spec, const SweepOptions &options,
                      Application &application)
      : spec(spec), commands(std::get<ApplicationSpec>(spec.mode)),
        options(options), application(application),
        untuned(spec.kernels.size()) {}

  Expected<SweptKernel> run();

private:
  CompilePool::Pending build(const Variant &variant) override;
  Expected<Sample> sample(const Variant &variant, size_t workload) override;

  /// Returns why the point does not build, or nothing.
  Expected<std::string> apply(size_t point);
  Error probe();
  size_t neighbourIn(size_t parameter) const;

  const SweepSpec &spec;
  const ApplicationSpec &commands;
  const SweepOptions &options;
  Application &application;
  Setting untuned;
  /// What each point's first build has made.
  std::map<size_t, std::string> digests;
  std::optional<size_t> inPlace;
  /// The parameters that are known to act through the build, and not in a run's
  /// line.
  std::set<std::string> compiledIn;
};
} // namespace

Expected<std::string> EnvironmentVariants::apply(size_t point) {
  if (inPlace == point)
    return "";
  std::optional<size_t> before = std::exchange(inPlace, std::nullopt);
  application.setParameters(spec.space.valuesAt(point));
  auto start = std::chrono::steady_clock::now();
  WT_TRY(std::string failure, application.apply(untuned));
  buildTime = std::chrono::steady_clock::now() - start;
  if (!failure.empty())
    return failure;
  WT_TRY(std::string digest, application.builtDigest());
  if (digests.try_emplace(point, digest).first->second != digest && before &&
      digests[*before] == digest)
    return makeError(
        "{0}: the build with {1} has left the one with {2} in place\n{3}",
        spec.path, toString(spec.space.valuesAt(point)),
        toString(spec.space.valuesAt(*before)), staleCure);
  inPlace = point;
  return "";
}

/// The point that differs from the baseline in `parameter`, and in the fewest
/// others.
size_t EnvironmentVariants::neighbourIn(size_t parameter) const {
  size_t best = 0, mostShared = 0;
  for (size_t point = 1; point < spec.space.size; ++point) {
    Levels levels = spec.space[point];
    if (size_t shared = 1 + llvm::count(levels, 0);
        levels[parameter] && shared > mostShared)
      std::tie(best, mostShared) = {point, shared};
  }
  return best;
}

/// A build that ignores the variables would have every candidate time the
/// baseline.
Error EnvironmentVariants::probe() {
  if (digests[0].empty())
    return makeError(
        "{0}: there would be no evidence that the build takes a candidate; "
        "name the file that it makes under 'code_object'",
        spec.path);
  std::string runs;
  for (const ApplicationWorkload &workload : commands.workloads)
    runs += textOf(workload.run);
  std::vector<std::string> silent;
  bool isHeard = spec.space.size == 1;
  for (auto [index, parameter] : llvm::enumerate(spec.space.parameters)) {
    size_t point = neighbourIn(index);
    if (!point)
      continue;
    WT_CHECK(apply(0).takeError());
    WT_TRY(std::string failure, apply(point));
    bool changes = !failure.empty() || digests[point] != digests[0];
    isHeard |= changes;
    if (StringRef(runs).contains(parameter.name))
      continue;
    if (changes && llvm::count(spec.space[point], 0) + 1 ==
                       ptrdiff_t(spec.space.parameters.size()))
      compiledIn.insert(parameter.name);
    else if (!changes)
      silent.push_back(parameter.name);
  }
  if (!isHeard)
    return makeError(
        "{0}: no evidence that the parameters reach the build: it makes the "
        "same for each\n{1}; if only the runs read them, remove 'build'",
        spec.path, staleCure);
  if (!silent.empty())
    options.report(
        "warning: another value of " + llvm::join(silent, ", ") +
        " did not change the build, and no 'run' names it; unless the program "
        "reads it from its environment, it may have no effect");
  return Error::success();
}

CompilePool::Pending EnvironmentVariants::build(const Variant &variant) {
  return std::async(std::launch::deferred,
                    [this, point = variant.point]() -> Expected<Build> {
                      WT_TRY(std::string failure, apply(point));
                      if (!failure.empty())
                        return Build{.failure = failure};
                      ParameterValues others = spec.space.valuesAt(point);
                      std::erase_if(others, [&](const auto &each) {
                        return compiledIn.contains(each.first);
                      });
                      return Build{
                          {.blobs = {digests[point] + toString(others)}}};
                    });
}

Expected<Sample> EnvironmentVariants::sample(const Variant &variant,
                                             size_t workload) {
  auto sampleAt = [&](size_t point) -> Expected<Sample> {
    WT_TRY(std::string failure, apply(point));
    return failure.empty() ? application.applyAndRun(untuned, workload)
                           : Sample{.failure = failure};
  };
  WT_TRY(Sample own, sampleAt(variant.point));
  if (own.failure.empty() || variant.point == 0)
    return own;
  WT_TRY(Sample control, sampleAt(0));
  if (control.failure.empty())
    return own;
  return llvm::make_error<DeviceBroken>(
      llvm::formatv("{0}: the device or the program stays broken: '{1}' worked "
                    "with the baseline, but "
                    "now {2}",
                    spec.path, workloads[workload], control.failure));
}

Expected<SweptKernel> EnvironmentVariants::run() {
  buildsInPlace = true;
  entries = {{.target = options.target, .kernel = spec.name}};
  pairs = {{}};
  WT_CHECK(apply(0).takeError());
  context = digests[0] + digestOfNamedFiles(spec) +
            (commands.build ? textOf(*commands.build) : "");
  if (commands.build && !options.dryRun)
    WT_CHECK(probe());
  for (const ApplicationWorkload &workload : commands.workloads) {
    workloads.push_back(workload.name);
    units.push_back(unitOf(workload));
    context += textOf(workload.run) + workload.figure + units.back() +
               (workload.check ? textOf(*workload.check) : "");
  }
  WT_TRY(std::vector<SweptKernel> kernels,
         searchVariants(spec, options, *this));
  SweptKernel &swept = kernels.front();
  if (swept.result)
    showOwnFigures(*swept.result, commands.workloads);
  if (swept.entry)
    application.setParameters(swept.entry->parameters);
  WT_TRY(std::string failure,
         swept.entry ? application.apply(untuned) : std::string());
  if (!failure.empty())
    return makeError("{0}: with the best parameters, {1}", spec.path, failure);
  return std::move(swept);
}

Expected<SweptKernel> wavetune::sweepEnvironment(const SweepSpec &spec,
                                                 const SweepOptions &options,
                                                 Application &application) {
  return EnvironmentVariants(spec, options, application).run();
}
