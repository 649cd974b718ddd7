// The text that `wavetune selftest` ends in, which is fit to be made public.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Selftest.h"

#include "wavetune/Target/Kfd.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Process.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

using namespace wavetune;
using namespace wavetune::selftest;

StringRef selftest::toString(Finding::Verdict verdict) {
  static constexpr StringRef names[] = {"pass", "skip", "fail"};
  return names[verdict];
}

static std::string environment(StringRef name) {
  return llvm::sys::Process::GetEnv(name).value_or("");
}

static utsname thisSystem() {
  utsname system = {};
  uname(&system);
  return system;
}

/// Replaces `word` wherever no letter or digit adjoins it.
static void replaceWord(std::string &text, StringRef word, StringRef with) {
  auto isWordAt = [&](size_t i) {
    return i < text.size() && llvm::isAlnum(text[i]);
  };
  if (word.size() < 2)
    return;
  for (size_t at = text.find(word); at != std::string::npos;
       at = text.find(word, at + 1))
    if (!isWordAt(at - 1) && !isWordAt(at + word.size())) {
      text.replace(at, word.size(), with);
      at += with.size() - 1;
    }
}

/// Messages quote paths, which may name the user or the machine.
static std::string withoutNames(std::string text) {
  replaceWord(text, environment("HOME"), "~");
  std::string host = thisSystem().nodename;
  replaceWord(text, host, "HOST");
  replaceWord(text, StringRef(host).split('.').first, "HOST");
  replaceWord(text, environment("USER"), "USER");
  if (const passwd *user = getpwuid(getuid()))
    replaceWord(text, user->pw_name, "USER");
  return text;
}

/// The settings that change which GPU is seen, and as what.
static std::string describeSettings() {
  SmallVector<std::string> settings;
  for (StringRef name : {"HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK",
                         "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"})
    if (std::string value = environment(name); !value.empty())
      settings.push_back((name + "=" + value).str());
  return llvm::join(settings, " ");
}

/// What every step of the run shares. A fact that is not known is left out.
static Row describeSetUp(const std::optional<DeviceInfo> &device) {
  Row facts{{"version", WAVETUNE_VERSION},
            {"llvm", LLVM_VERSION_STRING},
            {"linux", withoutNames(thisSystem().release)}};
  // Only AMD's own package of the driver has a version.
  if (auto file = llvm::MemoryBuffer::getFileAsStream(sysfsRoot() +
                                                      "/module/amdgpu/version"))
    facts["amdgpu"] = textField((*file)->getBuffer().trim());
  if (std::string settings = describeSettings(); !settings.empty())
    facts["environment"] = textField(settings);
  if (!device)
    return facts;
  facts["device"] = textField(device->name);
  facts["name"] = device->stem;
  facts["target"] = device->target.describe();
  facts["runtime"] = textField(device->runtime);
  facts["stand_in"] = device->isStandIn();
  return facts;
}

static Row rowOf(const StepResult &result, const Arguments &args, Row row) {
  const auto &[step, finding, seconds] = result;
  row["step"] = step.name;
  row["verdict"] = toString(finding.verdict);
  row["seconds"] = seconds;
  if (!finding.detail.empty())
    row["detail"] = textField(withoutNames(finding.detail));
  if (!step.problem.empty()) {
    row["problem"] = step.problem;
    row["params"] = step.params;
  }
  if (finding.verdict == Finding::Fail)
    row["reproduce"] =
        llvm::formatv("wavetune selftest --device {0} --step {1}",
                      args.value(OPT_device, "auto"), step.name)
            .str();
  return row;
}

static void printFields(const Row &row, ArrayRef<StringRef> names,
                        StringRef indent) {
  for (StringRef name : names)
    if (std::optional<StringRef> value = row.getString(name))
      llvm::outs() << llvm::formatv("{0}{1,-12} {2}\n", indent, name + ":",
                                    *value);
}

static void printStep(const Row &row) {
  auto field = [&](StringRef name) { return row.getString(name).value_or(""); };
  std::string line = llvm::formatv("{0}  {1,-24} {2}", field("verdict"),
                                   field("step"), field("detail"));
  llvm::outs() << StringRef(line).rtrim() << '\n';
  if (row.get("reproduce"))
    printFields(row, {"problem", "params", "reproduce"}, "      ");
}

static void printSummary(ArrayRef<StepResult> results) {
  std::array<int, 3> counts = {};
  double seconds = 0;
  for (const StepResult &result : results) {
    ++counts[result.finding.verdict];
    seconds += result.seconds;
  }
  llvm::outs() << llvm::formatv(
      "\n{0} passed, {1} skipped and {2} failed, in {3:F0} s\n",
      counts[Finding::Pass], counts[Finding::Skip], counts[Finding::Fail],
      seconds);
}

void selftest::printReport(const Arguments &args,
                           const std::optional<DeviceInfo> &device,
                           ArrayRef<StepResult> results) {
  Row facts = describeSetUp(device);
  std::vector<Row> rows;
  for (const StepResult &result : results)
    rows.push_back(rowOf(result, args, facts));
  if (args.has(OPT_json))
    return printRows(args, {}, rows);

  llvm::outs() << "---- wavetune selftest: paste this into a bug report ----\n";
  printFields(facts,
              {"version", "llvm", "linux", "amdgpu", "environment", "device",
               "name", "target", "runtime"},
              "");
  if (device && device->isStandIn())
    llvm::outs() << "This is the stand-in runtime: no GPU code ran, and its "
                    "times are scripted.\n";
  llvm::outs() << '\n';
  llvm::for_each(rows, printStep);
  printSummary(results);
  llvm::outs().flush();
}
