// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Target/Kfd.h"

#include "RuntimeTestSupport.h"
#include "wavetune/Target/Chip.h"

#include <sys/fsuid.h>

using namespace wavetune;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

struct KfdTest : RuntimeFixture {
  void addNode(int index, StringRef properties) {
    write("class/kfd/kfd/topology/nodes/" + llvm::Twine(index) + "/properties",
          properties);
  }
  KfdNode read(StringRef properties) {
    addNode(0, properties);
    return must(readKfdNodes(root)).at(0);
  }
};

TEST_F(KfdTest, NoDriverMeansNoNodes) {
  EXPECT_TRUE(must(readKfdNodes(root)).empty());
}

TEST_F(KfdTest, ReadsNodesInOrder) {
  addNode(10, "simd_count 152\nsimd_per_cu 4\nnum_xcc 1\ndevice_id 29857\n"
              "location_id 1283\ndomain 0\nhive_id 18446744073709551615\n");
  addNode(2, "simd_count 416\nsimd_per_cu 4\ngfx_target_version 90010\n");
  addNode(0, "cpu_cores_count 96\nsimd_count 0\n");
  std::vector<KfdNode> nodes = must(readKfdNodes(root));
  ASSERT_EQ(nodes.size(), 3U);
  EXPECT_FALSE(nodes[0].isGpu());
  EXPECT_EQ(nodes[1].processor(), "gfx90a");
  EXPECT_EQ(nodes[2].numCu(), 38);
  EXPECT_EQ(nodes[2].numXcd(), 1);
  EXPECT_TRUE(nodes[2].isAt(0, 5, 0));
  EXPECT_FALSE(nodes[2].isAt(1, 5, 0));
  EXPECT_FALSE(nodes[2].isAt(0, 5, 1));
}

TEST_F(KfdTest, AnUnknownCountStaysUnknown) {
  EXPECT_EQ(read("simd_count 1216\n").numCu(), std::nullopt);
  EXPECT_EQ(read("simd_count 1216\nsimd_per_cu 4\n").numXcd(), std::nullopt);
  // The PCI id tells a whole MI300X's count, and a partition's.
  EXPECT_EQ(read("simd_count 1216\nsimd_per_cu 4\ndevice_id 29857").numXcd(),
            8);
  EXPECT_EQ(read("simd_count 608\nsimd_per_cu 4\ndevice_id 29857").numXcd(), 4);
  EXPECT_EQ(read("simd_count 600\nsimd_per_cu 4\ndevice_id 29857").numXcd(),
            std::nullopt);
}

TEST_F(KfdTest, TakesACopyThatAnEditorSaved) {
  EXPECT_EQ(
      read("\xEF\xBB\xBFsimd_count\t80 \r\n\r\nSIMD_PER_CU 2\r\n").numCu(), 40);
}

TEST_F(KfdTest, ErrorsNameTheFileAndField) {
  addNode(1, "simd_count 4\nnum_xcc many\n");
  EXPECT_THAT(errorOf(readKfdNodes(root)),
              HasSubstr("nodes/1/properties:2: the field 'num_xcc'"));
  addNode(1, "");
  EXPECT_THAT(
      errorOf(readKfdNodes(root)),
      HasSubstr("nodes/1/properties: the field 'simd_count' is missing"));
}

TEST_F(KfdTest, EveryChipAndPartitionIsIdentified) {
  for (const Chip &chip : allChips())
    for (const Partition &part : partitionsOf(chip))
      for (uint16_t id : chip.deviceIds) {
        if (id == 0)
          continue;
        Identity gpu(
            read(llvm::formatv("simd_count {0}\nsimd_per_cu 2\ndevice_id {1}\n",
                               2 * part.numCu, id)
                     .str())
                .describe(root));
        EXPECT_EQ(gpu.name, chip.name);
        EXPECT_EQ(gpu.nameIsGuess, chip.sharesIds) << gpu.name;
        EXPECT_EQ(gpu.target, chip.processor);
        EXPECT_EQ(gpu.numXcd, part.numXcd) << gpu.name;
      }
}

TEST_F(KfdTest, PassesOverANodeThatMayNotBeRead) {
  namespace fs = llvm::sys::fs;
  addNode(1, "simd_count 4\n");
  addNode(2, "simd_count 4\n");
  std::string directory = kfdNodesPath(root);
  ASSERT_FALSE(fs::setPermissions(directory + "/1/properties", fs::no_perms));
  for (StringRef at = StringRef(directory); at.size() >= root.size();
       at = llvm::sys::path::parent_path(at))
    ASSERT_FALSE(fs::setPermissions(at, fs::all_all));
  ASSERT_FALSE(fs::setPermissions(directory + "/2", fs::all_all));
  // Root may read anything, so this thread reads as nobody, from inside the
  // tree, since the directories above it may be private.
  llvm::SmallString<128> before;
  ASSERT_FALSE(fs::current_path(before));
  ASSERT_FALSE(fs::set_current_path(root));
  int user = setfsuid(65534);
  std::vector<std::string> warnings;
  auto nodes = readKfdNodes(".", &warnings);
  setfsuid(user);
  ASSERT_FALSE(fs::set_current_path(before));
  ASSERT_EQ(must(std::move(nodes)).size(), 1U);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("nodes/1/properties")));
}

TEST_F(KfdTest, FindsOnlyAmdGpusOnPci) {
  for (auto [address, vendor, kind] :
       {std::tuple("a", "0x1002\n", "0x030000\n"),
        std::tuple("b", "0x1002\n", "0x040300\n"),
        std::tuple("c", "0x10de\n", "0x030200\n"),
        std::tuple("d", "0x1002\n", "0x120000\n")}) {
    write("bus/pci/devices/" + llvm::Twine(address) + "/vendor", vendor);
    write("bus/pci/devices/" + llvm::Twine(address) + "/class", kind);
  }
  EXPECT_THAT(findAmdPciGpus(root), ElementsAre("a", "d"));
}

} // namespace
