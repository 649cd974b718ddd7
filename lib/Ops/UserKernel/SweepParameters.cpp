// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "SweepParameters.h"

#include "wavetune/Support/Lines.h"
#include "wavetune/Target/WavesPerEu.h"

#include "llvm/ADT/StringSet.h"

using namespace wavetune;

static Expected<Parameter> readParameter(const YamlNode &node,
                                         ParameterUse use) {
  WT_CHECK(withContext(node.place(), verifyParameterName(node.key)));
  if (node.kind == YamlNode::Null || node.items().empty() ||
      node.items().size() > ParameterSpace::maxValues)
    return node.mustBe("a list of 1 to " +
                       llvm::Twine(ParameterSpace::maxValues) + " values");
  Parameter parameter = {node.key};
  llvm::StringSet<> seen;
  for (const YamlNode &item : node.items()) {
    if (item.kind != YamlNode::Scalar)
      return item.mustBe("a list of numbers or words");
    WT_CHECK(withContext(item.place(), verifyParameterValue(item.text, use)));
    if (StringRef text = item.text; text.ltrim("0123456789. ").empty() &&
                                    (text.contains(' ') || text.contains("..")))
      return item.error(
          "list the values of '{0}' with commas, as in [1, 2, 4], not {1}",
          node.key, quote(text));
    if (!seen.insert(item.text).second)
      return item.error("'{0}' has the value {1} twice", node.key,
                        quote(item.text));
    parameter.values.push_back(item.text);
  }
  return parameter;
}

Expected<ParameterSpace> wavetune::readSpace(const YamlNode &root,
                                             ParameterUse use) {
  const YamlNode *map = root.find("parameters"),
                 *list = root.find("constraints");
  std::vector<Parameter> parameters;
  if (map && map->kind != YamlNode::Null) {
    if (map->kind != YamlNode::Map ||
        map->children.size() > ParameterSpace::maxParameters)
      return map->mustBe("a map of at most " +
                         llvm::Twine(ParameterSpace::maxParameters) +
                         ", such as {BLOCK: [64, 128]}");
    for (const YamlNode &node : map->children) {
      WT_TRY(parameters.emplace_back(), readParameter(node, use));
    }
  }
  std::vector<Expression> constraints;
  for (const YamlNode &item : list && list->kind != YamlNode::Null
                                  ? list->items()
                                  : ArrayRef<YamlNode>()) {
    WT_TRY(std::string text, item.asText());
    WT_TRY(constraints.emplace_back(),
           Expression::parse(text, parameters, item.place()));
  }
  return ParameterSpace::list(std::move(parameters), constraints,
                              (map ? *map : root).place());
}

/// What another order of a long sum may change, or two units in the last place.
static double roundingOf(ElementType type) {
  switch (type) {
  case ElementType::F64:
    return 1e-12;
  case ElementType::F32:
    return 5e-5;
  case ElementType::F16:
    return 0x1p-9;
  case ElementType::BF16:
    return 0x1p-6;
  default:
    return 0;
  }
}

Error wavetune::fitSpaceToLaunches(SweepSpec &spec) {
  if (spec.space.parameters.empty())
    return Error::success();
  struct Sized {
    KernelWorkload workload;
    ArrayRef<LaunchSize> sizes;
    int maxThreads;
    SmallVector<BufferArgument *> baseline;
  };
  std::vector<Sized> all;
  for (KernelSpec &kernel : spec.kernels) {
    for (auto [workload, sizes] :
         llvm::zip_equal(kernel.workloads, kernel.sizes)) {
      all.push_back({workload, sizes, kernel.maxThreads.value_or(maxBlockSize),
                     buffersOf(workload)});
      for (BufferArgument *buffer : all.back().baseline)
        buffer->leastTolerance = roundingOf(buffer->type);
    }
  }
  return spec.space.filter([&](Levels levels) -> Expected<bool> {
    for (Sized &each : all) {
      WT_TRY(std::string reason,
             applySizes(each.workload, each.sizes, levels, each.maxThreads));
      if (!reason.empty() && !spec.unlaunchable++)
        spec.whyUnlaunchable = reason;
      if (!reason.empty())
        return false;
    }
    for (Sized &each : all)
      for (auto [first, here] :
           llvm::zip_equal(each.baseline, buffersOf(each.workload)))
        if (here->count != first->count)
          first->mostCount =
              std::max({first->mostCount, first->count, here->count});
    return true;
  });
}
