#include "core/ir/devices/whole_arrays.h"

#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/ir/devices/tiles.h"
#include "core/ir/verifier/verifier.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

// The holders of each tile: "0,4 1,5".
std::string Holders(absl::string_view annotation) {
  const auto module = ParseVerified(absl::StrCat(
      R"(HloModule m, num_partitions=8, frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["x"=2, "y"=4]>}}
         ENTRY e { p = f32[8,8] parameter(0), )",
      annotation, "}"));
  const Tiles tiles = Must(TilesOf(*module->entry()->root(), 0));
  std::vector<std::string> lists;
  for (int64_t tile = 0; tile < tiles.tile_count(); ++tile)
    lists.push_back(absl::StrJoin(tiles.HoldersOf(tile), ","));
  return absl::StrCat(absl::StrJoin(tiles.counts, "x"), ": ", absl::StrJoin(lists, " "));
}

TEST(TilesTest, EverySpellingOfOneShardingAgrees) {
  for (
      const char* sharding :
      {"sharding={devices=[4,1,2]0,4,1,5,2,6,3,7 last_tile_dim_replicate}",
       "sharding={devices=[4,1,2]<=[2,4]T(1,0) last_tile_dim_replicate}",
       "sharding={mesh['x'=2,'y'=4], [{'y'}, {}]}",
       R"(frontend_attributes={xla.sdy.sharding="#sdy.sharding<@mesh, [{\"y\", ?}p0, {}]>"})",
       R"(frontend_attributes={xla.sdy.sharding="#sdy.sharding_per_value<[<mesh<[\"a\"=8]>, [{\"a\":(2)4}, {}]>]>"})"}) {
    EXPECT_EQ(Holders(sharding), "4x1: 0,4 1,5 2,6 3,7") << sharding;
  }
  EXPECT_EQ(Holders("sharding={mesh['x'=2,'y'=4], [{}, {'y','x'}]}"), "1x8: 0 4 1 5 2 6 3 7");
  EXPECT_EQ(Holders("sharding={maximal device=3}"), "1x1: 3");
}

Literal Counting(absl::string_view shape) {
  Literal array = Literal::Zeros(ShapeOf(shape));
  for (int64_t i = 0; i < array.element_count(); ++i) array.SetInteger(i, i + 1);
  return array;
}

TEST(ManualRegionTest, CutsOnlyAsFarAsTheShapesShow) {
  const auto module = ParseVerified(R"(HloModule m, num_partitions=4
    ENTRY main {
      p = s32[2,2] parameter(0), sharding={devices=[2,2]<=[4]}
      row = s32[1,2] custom-call(p), custom_call_target="SPMDFullToShardShape"
      other = s32[1,2] collective-permute(row), channel_id=1, source_target_pairs={{0,2},{2,0},{1,3},{3,1}}
      ROOT r = s32[2,2] custom-call(other), custom_call_target="SPMDShardToFullShape", sharding={devices=[2,2]<=[4]}
    })");
  EXPECT_EQ(Flat(Must(Evaluate(*module, {Counting("s32[2,2]")}))), "3 4 1 2");
}

constexpr char kUnpartitioned[] = R"(HloModule m, num_partitions=4
  ENTRY main {
    p = s32[5] parameter(0), sharding={devices=[4]<=[4]}
    ROOT r = s32[5] negate(p), sharding={devices=[4]<=[4]}
  })";
constexpr char kPartitioned[] = R"(HloModule m, num_partitions=4
  ENTRY main_spmd {
    p = s32[2] parameter(0), sharding={devices=[4]<=[4]}
    ROOT r = s32[2] negate(p)
  })";

TEST(WholeArraysTest, AnEarlierStageGivesTheSizesAndTheResultsSharding) {
  const std::shared_ptr<const HloModule> first = ParseVerified(kUnpartitioned);
  const std::shared_ptr<const HloModule> last = ParseVerified(kPartitioned);
  WholeArrays arrays;
  EXPECT_TRUE(arrays.Learn(*first));
  EXPECT_FALSE(arrays.Learn(*last));
  EXPECT_EQ(arrays.Of(first), first);
  const auto whole = arrays.Of(last);
  EXPECT_THAT(Verify(*whole), ::testing::IsEmpty());
  EXPECT_EQ(Flat(Must(Evaluate(*whole, {Counting("s32[5]")}))), "-1 -2 -3 -4 -5");
}

TEST(WholeArraysTest, WithoutOneEachDeviceHasAResultOfItsOwn) {
  const std::shared_ptr<const HloModule> last = ParseVerified(kPartitioned);
  WholeArrays arrays;
  arrays.Learn(*last);
  EXPECT_EQ(Flat(Must(Evaluate(*arrays.Of(last), {Counting("s32[8]")}, {.device = 2}))), "-5 -6");
  const Literal stacked =
      Must(Evaluate(*arrays.Of(last, WholeArrays::kStacked), {Counting("s32[8]")}));
  EXPECT_EQ(stacked.shape().ToStringWithoutLayout(), "s32[4,2]");
}

TEST(WholeArraysTest, StacksByReplicaAndThenByPartition) {
  const std::shared_ptr<const HloModule> module =
      ParseVerified(R"(HloModule m, replica_count=2, num_partitions=3
    ENTRY main {
      p = (s32[], token[]) parameter(0)  x = s32[] get-tuple-element(p), index=0
      ROOT r = s32[] collective-permute(x), source_target_pairs={{0,1},{1,0}}
    })");
  WholeArrays arrays;
  arrays.Learn(*module);
  const auto stacked = arrays.Of(module, WholeArrays::kStacked);
  EXPECT_EQ(
      Flat(Must(Evaluate(*stacked, {Literal::Tuple({Counting("s32[2,3]"), Literal::Token()})}))),
      "4 5 6 1 2 3");
}

}  // namespace
}  // namespace hloscope
