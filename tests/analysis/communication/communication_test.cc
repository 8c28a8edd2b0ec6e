#include "core/analysis/communication/communication.h"

#include <absl/strings/str_cat.h>

#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;

constexpr char kOnManyDevices[] = R"(HloModule m, num_partitions=512
  add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
  more { s = f32[8] parameter(0) ROOT t = pred[] constant(true) }
  turn { s = f32[8] parameter(0)
         ROOT pass = f32[8] collective-permute(s), channel_id=1, source_target_pairs={{1,0},{0,2},{2,1}} }
  ENTRY main_spmd {
    p = f32[8] parameter(0), sharding={devices=[64,8]<=[8,64]T(1,0) last_tile_dim_replicate}
    q = f32[100] parameter(1), sharding={replicated}
    sum = f32[8] all-reduce(p), channel_id=1, replica_groups=mesh['x'=128,'y'=4] {'y'}, use_global_device_ids=true, to_apply=add
    all = f32[512] all-gather(p), dimensions={0}, channel_id=1, replica_groups=[8,64]<=[64,8]T(1,0), use_global_device_ids=true
    ROOT loop = f32[8] while(sum), condition=more, body=turn, backend_config={"known_trip_count":{"n":"10"}}
  })";

TEST(CommunicationTest, RanksCollectivesByBytesTimesTrips) {
  const auto module = ParseVerified(kOnManyDevices);
  std::vector<std::string> rows;
  for (const Collective& each : Collectives(*module, CostAnalysis(*module))) {
    rows.push_back(
        absl::StrCat(each.instruction->name(), " ", each.total_bytes(), " ", each.groups));
  }
  EXPECT_THAT(rows, ElementsAre("all 2016 8 groups of 64: {0, 8 … 504}, {1, 9 … 505}, …",
                                "pass 320 1 ring of 3: 0 → 2 → 1 → 0",
                                "sum 48 128 groups of 4 along y: {0–3}, {4–7}, …"));
}

TEST(CommunicationTest, FindsWhatIsReplicatedByShardingsAndByCollectives) {
  const auto module = ParseVerified(kOnManyDevices);
  std::vector<std::string> rows;
  for (const ReplicatedArray& each : LargestReplicated(*module, CostAnalysis(*module), 3)) {
    rows.push_back(absl::StrCat(each.instruction->name(), " ", each.copies));
  }
  EXPECT_THAT(rows, ElementsAre("all 64", "q 512", "p 8"));
}

TEST(CommunicationTest, DescribesAShardingByItsAxes) {
  const auto module = ParseVerified(R"(HloModule m, num_partitions=8
      ENTRY main { p = f32[13,4] parameter(0), sharding={mesh['data'=2,'model'=4], [{'data'}, {}]} })");
  const Placement placement = PlacementsOf(*module->entry()->root(), 1).at(0);
  EXPECT_EQ(
      placement.description,
      "Dimension 0 is cut 2 ways along data, and padded at the end. Each tile is on 4 devices.");
  EXPECT_THAT(placement.tile_sizes, ElementsAre(7, 4));
}

}  // namespace
}  // namespace hloscope
