// Reading the saved output of `rocminfo`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/Rocminfo.h"

#include "RuntimeTestSupport.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;
using testing::HasSubstr;

namespace {

constexpr StringRef cpu = "\x1B[37mROCk module is loaded\x1B[0m\n"
                          R"(*******
Agent 1
*******
  Name:                    AMD EPYC 9474F 48-Core Processor
  Device Type:             CPU
  Compute Unit:            96
  Pool Info:
      Segment:                 GLOBAL; FLAGS: FINE GRAINED
      Size:                    1073741824(0x40000000) KB
  ISA Info:
)";

constexpr StringRef gpu = R"(Agent 2
  Name:                    gfx942
  Uuid:                    GPU-0123456789abcdef
  Marketing Name:          AMD Instinct MI300X VF
  Vendor Name:             AMD
  Node:                    1
  Device Type:             GPU
  Chip ID:                 29877(0x74b5)
  BDFID:                   1280
  Compute Unit:            304
  Shader Engines:          32
  Pool Info:
      Segment:                 GLOBAL; FLAGS: COARSE GRAINED
      Size:                    201326592(0xc000000) KB
      Segment:                 GLOBAL; FLAGS: FINE GRAINED
      Size:                    201326592(0xc000000) KB
      Segment:                 GROUP
      Size:                    64(0x40) KB
  ISA Info:
      Name:                    amdgcn-amd-amdhsa--gfx9-4-generic:sramecc+:xnack-
      Name:                    amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-
)";

constexpr StringRef done = "*** Done ***\n";

struct RocminfoTest : RuntimeFixture {
  Expected<std::vector<RocminfoAgent>> read(const llvm::Twine &text) {
    write("r.txt", text.str());
    return readRocminfo(path("r.txt"));
  }

  static std::string replaced(StringRef text, StringRef from, StringRef to) {
    return llvm::join(llvm::split(text, from), to);
  }

  std::string whole = (cpu + gpu + done).str();
};

TEST_F(RocminfoTest, ReadsAGpuHoweverItWasSaved) {
  for (const std::string &text :
       {whole, "\xEF\xBB\xBF$ rocminfo\n" + whole + "$ exit\n",
        replaced(whole, "\n", "   \r\n"), replaced(whole, "  ", ""),
        replaced(whole, "\n", "\x1B[0m\n\x1B[1;37m"),
        replaced(whole, " ", "\xC2\xA0"), StringRef(whole).lower()}) {
    std::vector<RocminfoAgent> gpus = must(read(text));
    ASSERT_EQ(gpus.size(), 1U);
    EXPECT_EQ(gpus[0].target.str(), "gfx942:sramecc+:xnack-");
    EXPECT_EQ(gpus[0].number, 2);
    EXPECT_EQ(gpus[0].numCu, 304);
    EXPECT_STRCASEEQ(gpus[0].marketingName.c_str(), "AMD Instinct MI300X VF");
    EXPECT_STRCASEEQ(gpus[0].uuid.c_str(), "GPU-0123456789abcdef");
    EXPECT_EQ(gpus[0].chipId, 0x74b5);
    EXPECT_EQ(gpus[0].node, 1);
    EXPECT_EQ(gpus[0].bdf, 1280U);
    EXPECT_EQ(gpus[0].shaderEngines, 32);
    EXPECT_EQ(gpus[0].memoryBytes, int64_t(192) << 30);
  }
}

TEST_F(RocminfoTest, ReadsTheFirstReleasesForm) {
  std::vector<RocminfoAgent> gpus = must(
      read("Agent 1\nName: gfx803\nDevice Type: GPU\nChip ID: 26591\n"
           "Compute Unit: 36\nPool Info:\nSegment: GLOBAL\nSize: 4194304KB\n"
           "ISA Info:\nName: AMD:AMDGPU:8:0:3\n" +
           done));
  ASSERT_EQ(gpus.size(), 1U);
  EXPECT_EQ(gpus[0].target.str(), "gfx803");
  EXPECT_EQ(gpus[0].memoryBytes, int64_t(4) << 30);
  EXPECT_EQ(gpus[0].marketingName, "");
}

TEST_F(RocminfoTest, PassesOverOtherAgents) {
  EXPECT_TRUE(must(read(cpu +
                        "Agent 2\nName: aie2\nDevice Type: DSP\n"
                        "Compute Unit: 0\n" +
                        done))
                  .empty());
}

TEST_F(RocminfoTest, RefusesEveryTruncation) {
  for (size_t size = 0; size + 1 < whole.size(); size += 7)
    EXPECT_THAT(errorOf(read(whole.substr(0, size))), HasSubstr("r.txt:"));
  EXPECT_THAT(errorOf(read(whole.substr(0, whole.find("BDFID")))),
              HasSubstr("ends in agent 2, before 'Compute Unit'"));
}

TEST_F(RocminfoTest, NamesTheLineAndFieldThatIsWrong) {
  EXPECT_THAT(errorOf(read(replaced(whole, " 304", " 3O4"))),
              HasSubstr("r.txt:21: 'Compute Unit' is '3O4'"));
  EXPECT_THAT(errorOf(read(replaced(whole, "Agent 2", ""))),
              HasSubstr("no 'Agent N' line before it"));
  EXPECT_THAT(errorOf(read(whole + whole)), HasSubstr("a second output"));
}

} // namespace
