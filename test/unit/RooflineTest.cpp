// Arch JSON files, and the rooflines that follow from them.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Report/Roofline.h"

#include "RuntimeTestSupport.h"

using namespace wavetune;
using testing::HasSubstr;

namespace {

struct RooflineTest : RuntimeFixture {
  Expected<Peaks> read(const std::string &text) {
    write("stem.json", text);
    return readArchJson(path("stem.json"));
  }

  /// A file with `fields` and round figures.
  Expected<Peaks> readWith(const std::string &fields) {
    return read("{" + fields + R"("mem_bw_gbps": 1000, "max_achievable_tflops":
        {"matrix_fp16": 100, "vector_fp16": 20, "vector_fp32": 10,
         "matrix_int8": 0, "_comment": "round"}})");
  }

  static Target target(StringRef text) { return must(Target::parse(text)); }

  static GemmProblem cube(ElementType type, int64_t size) {
    GemmProblem problem;
    problem.aType = problem.bType = problem.cType = type;
    problem.m = problem.n = problem.k = size;
    return problem;
  }
};

TEST_F(RooflineTest, ReadsWhatItWrites) {
  Target partition = must(target("gfx942").withCounts(38, 1));
  for (const Target &device : {partition, target("host")}) {
    Peaks written{"MI300X", device, "a \"test\"",
                  612.5,    24,     {{"matrix_fp16", 81.25}}};
    Peaks peaks = must(read(toArchJson(written)));
    EXPECT_EQ(peaks.target, device);
    EXPECT_EQ(toArchJson(peaks), toArchJson(written));
  }
}

TEST_F(RooflineTest, TraceLensFilesNameAWholeChip) {
  EXPECT_EQ(must(readWith(R"("name": "MI300X",)")).target, target("MI300X"));
  Peaks nameless = must(readWith(""));
  EXPECT_EQ(nameless.name, "stem");
  EXPECT_EQ(nameless.target, std::nullopt);
  EXPECT_EQ(nameless.tflops.size(), 3U);
}

TEST_F(RooflineTest, BadFilesNameTheField) {
  EXPECT_THAT(errorOf(readWith(R"("memory_gb": "192",)")),
              HasSubstr("stem.json: 'memory_gb' must be a positive number"));
  EXPECT_THAT(errorOf(readWith(R"("num_cu": 1.5,)")), HasSubstr("'num_cu'"));
  EXPECT_THAT(errorOf(readWith(R"("gfx_arch": "sm_90",)")),
              HasSubstr("'gfx_arch'"));
  EXPECT_THAT(errorOf(read("{}")), HasSubstr("'max_achievable_tflops'"));
  EXPECT_THAT(errorOf(read("{\"name\":")), HasSubstr("not JSON"));
  EXPECT_THAT(errorOf(read(std::string(9999, '['))), HasSubstr("at most"));
}

TEST_F(RooflineTest, TheLowerRoofBounds) {
  Peaks peaks = must(readWith(""));
  // A cube of side n in f16 does n / 3 operations for each byte.
  GemmProblem small = cube(ElementType::F16, 150);
  Roofline low = must(findRoofline(small, target("gfx942"), peaks));
  EXPECT_EQ(low.bound, Bound::Memory);
  EXPECT_DOUBLE_EQ(low.tflops, 50);
  Roofline high =
      must(findRoofline(cube(ElementType::F16, 600), target("gfx942"), peaks));
  EXPECT_EQ(high.bound, Bound::Compute);
  EXPECT_DOUBLE_EQ(high.tflops, 100);
  small.accumulate = true;
  EXPECT_DOUBLE_EQ(flopsPerByte(small), 37.5);

  EXPECT_EQ(explainExcess(low, 50, false), "");
  EXPECT_THAT(explainExcess(low, 60, false).str(), HasSubstr("warm caches"));
  EXPECT_THAT(explainExcess(low, 60, true).str(), HasSubstr("bandwidth"));
  EXPECT_THAT(explainExcess(low, 101, false).str(), HasSubstr("compute roof"));
}

TEST_F(RooflineTest, ThePeakIsThatOfTheUnitsThatTheTargetHas) {
  Peaks peaks = must(readWith(""));
  auto find = [&](ElementType type, StringRef name) {
    return findRoofline(cube(type, 600), target(name), peaks);
  };
  EXPECT_EQ(must(find(ElementType::F16, "gfx1100")).peak, "matrix_fp16");
  EXPECT_EQ(must(find(ElementType::F32, "gfx1100")).peak, "vector_fp32");
  EXPECT_EQ(must(find(ElementType::F16, "gfx1030")).peak, "vector_fp16");
  EXPECT_EQ(must(find(ElementType::F32, "host")).peak, "vector_fp32");
  EXPECT_THAT(errorOf(find(ElementType::F32, "gfx942")),
              HasSubstr("no 'matrix_fp32'"));
}

TEST_F(RooflineTest, PeaksOfAnotherDeviceAreRefusedOrDoubted) {
  Peaks peaks = must(readWith(R"("name": "MI300X",)"));
  Target whole = target("MI300X");
  EXPECT_EQ(must(checkPeaksFit(peaks, "MI300X", whole)), "");
  EXPECT_THAT(errorOf(checkPeaksFit(peaks, "MI325X", whole)),
              HasSubstr("MI325X"));
  EXPECT_THAT(
      errorOf(checkPeaksFit(peaks, "MI300X", must(whole.withCounts(38, 1)))),
      HasSubstr("38"));
  EXPECT_THAT(must(checkPeaksFit(peaks, "gfx942", whole)),
              HasSubstr("are named"));
  Peaks spaced =
      must(readWith(R"("name": "Radeon 8060S", "gfx_arch": "gfx1151",)"));
  EXPECT_EQ(must(checkPeaksFit(spaced, "Radeon_8060S", target("gfx1151"))), "");
}

} // namespace
