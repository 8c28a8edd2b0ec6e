#include <string>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "core/io/npy.h"
#include "tests/cli/cli.h"
#include "tests/support/dump.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

constexpr char kHeader[] = R"(HloModule f, num_partitions=2
  add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
)";

// The sum of three numbers, and their negations.
std::string Whole(absl::string_view root_sharding) {
  return absl::StrCat(kHeader, R"(ENTRY main {
    x = f32[3] parameter(0), sharding={devices=[2]<=[2]}  zero = f32[] constant(0)
    sum = f32[] reduce(x, zero), dimensions={0}, to_apply=add  minus = f32[3] negate(x)
    ROOT r = (f32[], f32[3]) tuple(sum, minus))",
                      root_sharding, "}");
}

std::string Partitioned(absl::string_view total) {
  return absl::StrCat(kHeader, R"(ENTRY main_spmd {
    x = f32[2] parameter(0), sharding={devices=[2]<=[2]}  zero = f32[] constant(0)
    part = f32[] reduce(x, zero), dimensions={0}, to_apply=add  minus = f32[2] negate(x)
    sum = f32[] all-reduce(part), channel_id=1, to_apply=add
    total = f32[] )",
                      total, " ROOT r = (f32[], f32[2]) tuple(total, minus) }");
}

void WriteCompilation(const ScratchFolder& folder, absl::string_view total) {
  WriteDump(folder, Whole(""),
            {{"propagation", Whole(", sharding={{replicated}, {devices=[2]<=[2]}}")},
             {"partitioner", Partitioned(total)},
             {"cleanup", Partitioned(total) + "\n"}});
}

TEST(DevicesTest, TheLastStageTakesAndGivesWholeArrays) {
  const ScratchFolder dump;
  WriteCompilation(dump, "copy(sum)");
  const ScratchFolder other;
  const std::string x =
      other.Write("x.npy", ToNpy(Literal::FromDoubles(ShapeOf("f32[3]"), {1, 2, 4})));
  const CliResult run = RunCli({"run", dump.Path(), "--stage=last", "--input", x});
  EXPECT_EQ(run.out, "out_0 = f32[] 7\nout_1 = f32[3] {-1, -2, -4}\n") << run.err;
  EXPECT_EQ(RunCli({"bisect", dump.Path(), "--json"}).Json()["outcome"], "agree");

  const std::string alone = other.Write("alone.hlo", Partitioned("copy(sum)"));
  const std::string four =
      other.Write("y.npy", ToNpy(Literal::FromDoubles(ShapeOf("f32[4]"), {1, 2, 4, 8})));
  EXPECT_EQ(RunCli({"run", alone, "--input", four, "--device=1"}).out,
            "out_0 = f32[] 15\nout_1 = f32[2] {-4, -8}\n");
  EXPECT_THAT(RunCli({"run", alone, "--input", four, "--per-device"}).out,
              HasSubstr("out_0 = f32[2] {15, 15}"));
}

TEST(DevicesTest, BisectFindsAFaultOfThePartitionerEvenInOneCopy) {
  for (const char* total :
       {"copy(part)", "collective-permute(sum), channel_id=2, source_target_pairs={{0,0}}"}) {
    const ScratchFolder dump;
    WriteCompilation(dump, total);
    const CliResult bisect = RunCli({"bisect", dump.Path()});
    EXPECT_EQ(bisect.exit_code, 1) << total;
    EXPECT_THAT(bisect.out, HasSubstr("first differ at partitioner"));
  }
}

std::string OutcomeOf(const std::string& before, const std::string& after) {
  const ScratchFolder folder;
  return RunCli({"diff", folder.Write("a.hlo", before), folder.Write("b.hlo", after), "--check",
                 "--json"})
      .Json()["check"]["outcome"];
}

TEST(DevicesTest, ACheckGivesEachReplicaItsOwnInputs) {
  const auto turning = [](absl::string_view pairs) {
    return absl::StrCat(
        "HloModule f, replica_count=3 ENTRY main { x = f32[2] parameter(0) "
        "ROOT r = f32[2] collective-permute(x), source_target_pairs={",
        pairs, "} }");
  };
  EXPECT_EQ(OutcomeOf(turning("{0,1},{1,2},{2,0}"), turning("{2,0},{0,1},{1,2}")), "same");
  EXPECT_EQ(OutcomeOf(turning("{0,0},{1,2},{2,1}"), turning("{0,0},{1,1},{2,2}")), "different");
}

TEST(DevicesTest, ListsCollectivesAndTiles) {
  const ScratchFolder folder;
  const std::string file = folder.Write("m.hlo", Partitioned("copy(sum)"));
  const nlohmann::json list = RunCli({"devices", file, "--json"}).Json();
  EXPECT_EQ(list["bytes_sent"], 4);
  EXPECT_EQ(list["collectives"][0]["groups"].dump(), "[[0,1]]");
  EXPECT_THAT(RunCli({"devices", file, "--instruction=x"}).out,
              HasSubstr("cut 2 ways. Each tile is on 1 device."));
  EXPECT_EQ(RunCli({"devices", file, "--instruction=zero"}).exit_code, 1);
}

TEST(LibraryCheckTest, TheSignsOfEigenvectorsAreNoDifference) {
  const auto using_vectors = [](absl::string_view op) {
    return absl::StrCat(R"(HloModule f ENTRY main { a = f32[3,3] parameter(0)
        e = (f32[3,3], f32[3], s32[]) custom-call(a), custom_call_target="cusolver_syevd_ffi"
        v = f32[3,3] get-tuple-element(e), index=0  ROOT r = f32[3,3] )",
                        op, "}");
  };
  EXPECT_NE(OutcomeOf(using_vectors("copy(v)"), using_vectors("negate(v)")), "different");
  EXPECT_EQ(OutcomeOf(using_vectors("abs(v)"), using_vectors("multiply(v, v)")), "different");
}

TEST(LibraryCheckTest, AnEightBitResultSaturatesInWideArithmeticToo) {
  const ScratchFolder folder;
  const std::string file = folder.Write("m.hlo", R"(HloModule f ENTRY main {
      a = f8e4m3fn[4,4] parameter(0)  one = f32[] constant(1)  large = f32[] constant(1024)
      ROOT r = f8e4m3fn[4,4] custom-call(a, a, one, one, large), custom_call_target="__cublas$lt$matmul$f8",
          backend_config={"alpha_real":1,"dot_dimension_numbers":{"lhs_contracting_dimensions":[1],"rhs_contracting_dimensions":[1]}} })");
  const CliResult opt = RunCli({"opt", file, "--passes=library-call-expander", "--check"});
  EXPECT_THAT(opt.out, HasSubstr("constant(448)"));
  EXPECT_THAT(opt.err, HasSubstr("same results"));
}

}  // namespace
}  // namespace hloscope
