// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Target.h"

#include "wavetune/Target/Chip.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

using namespace wavetune;
using testing::HasSubstr;

static Target targetOf(StringRef text) { return cantFail(Target::parse(text)); }

static std::string refusalOf(StringRef text) {
  return toString(Target::parse(text).takeError());
}

TEST(Target, SpellingsAreOneTarget) {
  for (StringRef text : {"gfx942:xnack-:sramecc+", "GFX942:SRAMECC+:xnack-",
                         "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-",
                         "amdgcn-amd-amdhsa:gfx942:sramecc+:xnack-",
                         " gfx942:sramecc+:xnack-:xnack-\r\n"}) {
    EXPECT_EQ(targetOf(text).str(), "gfx942:sramecc+:xnack-");
    EXPECT_EQ(targetOf(text).processorKey(), "gfx942");
    EXPECT_EQ(targetOf(text).llvmFeatures(), "+sramecc,-xnack");
  }
  EXPECT_EQ(targetOf("gfx1100:xnack-"), targetOf("gfx1100"));
}

TEST(Target, CanonicalSpellingParsesBack) {
  for (StringRef text : {"gfx90a:xnack+", "gfx940", "gfx906:sramecc-", "host",
                         "host:avx2", "host:threads=4:znver4"})
    EXPECT_EQ(targetOf(targetOf(text).str()), targetOf(text)) << text.str();
  EXPECT_EQ(targetOf("HOST:znver4").str(), "host:znver4:avx512:threads=1");
  EXPECT_EQ(targetOf("host:haswell").processorKey(), "host:haswell:avx2");
}

TEST(Target, ChipsBringTheirCounts) {
  EXPECT_EQ(targetOf("mi300x").describe(), "gfx942 (304 CUs, 8 XCDs)");
  EXPECT_EQ(targetOf("MI300A:xnack+").describe(),
            "gfx942:xnack+ (228 CUs, 6 XCDs)");
  for (const Chip &chip : allChips()) {
    EXPECT_NE(targetOf(chip.name).processor(), nullptr) << chip.name.str();
    EXPECT_EQ(chip.numCu % chip.numXcd, 0) << chip.name.str();
  }
}

TEST(Target, UnknownCountsStayUnknown) {
  Target target = cantFail(targetOf("gfx942").withCounts(38, std::nullopt));
  EXPECT_EQ(target.numCu(), 38);
  EXPECT_EQ(target.numXcd(), std::nullopt);
  EXPECT_EQ(cantFail(targetOf("MI300X").withCounts(152, 4)).describe(),
            "gfx942 (152 CUs, 4 XCDs)");
  EXPECT_THAT(toString(target.withCounts(0, 1).takeError()),
              HasSubstr("CU count must be from 1"));
  EXPECT_THAT(toString(targetOf("host").withCounts(1, 1).takeError()),
              HasSubstr("has no CU or XCD count"));
}

TEST(Target, RelationsAreSymmetric) {
  for (auto [a, b, relation] :
       std::initializer_list<std::tuple<StringRef, StringRef, Relation>>{
           {"MI300X", "MI325X", Relation::Same},
           {"gfx950", "gfx950:sramecc+:xnack-", Relation::Compatible},
           {"gfx942:xnack-", "MI300X", Relation::Compatible},
           {"gfx942:xnack-", "gfx942:xnack+", Relation::SameProcessor},
           {"MI300X", "MI300A", Relation::SameProcessor},
           {"host:znver4", "host:znver4:threads=2", Relation::SameProcessor},
           {"gfx942", "gfx940", Relation::Unrelated},
           {"host:znver4", "host:znver4:avx2", Relation::Unrelated},
           {"host", "gfx942", Relation::Unrelated}}) {
    EXPECT_EQ(relate(targetOf(a), targetOf(b)), relation) << a.str();
    EXPECT_EQ(relate(targetOf(b), targetOf(a)), relation) << b.str();
  }
}

TEST(Target, MistakesNameTheirCure) {
  EXPECT_THAT(refusalOf("gxf942"), HasSubstr("did you mean 'gfx942'"));
  EXPECT_THAT(refusalOf("gfx924"), HasSubstr("did you mean 'gfx942'"));
  EXPECT_THAT(refusalOf("MI355"), HasSubstr("did you mean 'MI355X'"));
  EXPECT_THAT(refusalOf(""), HasSubstr("unknown target"));
  EXPECT_THAT(refusalOf("gfx942:xnak-"), HasSubstr("did you mean 'xnack'"));
  EXPECT_THAT(refusalOf("gfx942:xnack"), HasSubstr("'xnack+' or 'xnack-'"));
  EXPECT_THAT(refusalOf("gfx942:xnack+:xnack-"), HasSubstr("both on and off"));
  EXPECT_THAT(refusalOf("gfx1100:xnack+"), HasSubstr("has no feature"));
  EXPECT_THAT(refusalOf("host:avx2:avx512"), HasSubstr("two instruction sets"));
  EXPECT_THAT(refusalOf("host:threads=0"), HasSubstr("thread count"));
}
