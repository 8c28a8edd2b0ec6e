#include "core/analysis/cost.h"

#include <random>
#include <string>

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "core/analysis/metric/metric.h"
#include "core/analysis/statistics.h"
#include "core/base/file.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

TEST(CostTest, CountsProductsReductionsAndFusions) {
  const auto module = Parse(R"(
    sum { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
    fused { p = f32[8,4] parameter(0) q = f32[8,4] negate(p) ROOT r = f32[8,4] abs(q) }
    ENTRY main {
      x = f32[8,4] parameter(0)
      w = f32[4,2] parameter(1)
      product = f32[8,2] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      image = f32[1,10,4] parameter(2)
      kernel = f32[3,2,6] parameter(3)
      filtered = f32[1,8,6] convolution(image, kernel), window={size=3}, dim_labels=b0f_0io->b0f, feature_group_count=2
      zero = f32[] constant(0)
      total = f32[4] reduce(x, zero), dimensions={0}, to_apply=sum
      row = f32[1,4] slice(x), slice={[0:1], [0:4]}
      broken = f32[8,2] dot(x, w), lhs_contracting_dims={9}, rhs_contracting_dims={0}
      ROOT both = f32[8,4] fusion(x), kind=kLoop, calls=fused
    })");
  const CostAnalysis costs(*module);
  const auto of = [&](absl::string_view name) { return costs.Of(*module->FindInstruction(name)); };
  EXPECT_EQ(of("product").flops, 2 * 8 * 2 * 4);
  EXPECT_EQ(of("product").bytes, 4 * (32 + 8 + 16));
  EXPECT_EQ(of("filtered").flops, 2 * 8 * 6 * 3 * 2);
  EXPECT_EQ(of("total").flops, 32 - 4);
  EXPECT_EQ(of("row").bytes, 2 * 16);
  EXPECT_EQ(of("broken").flops, 0);
  EXPECT_EQ(of("both").flops, 64);
  EXPECT_EQ(of("both").bytes, 2 * 128);
  EXPECT_EQ(costs.RunsOf(*module->FindComputation("fused")), 0);
}

TEST(CostTest, TellsApartOpsThatDifferOnlyInLayoutAttributesOrCallee) {
  const auto module = ParseVerified(R"(
    once { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
    twice { a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b) ROOT d = f32[] abs(c) }
    ENTRY main {
      x = f32[4,4]{1,0} parameter(0)
      moved = f32[4,4]{1,0} transpose(x), dimensions={1,0}
      renamed = f32[4,4]{0,1} transpose(x), dimensions={1,0}
      kept = f32[4,4]{1,0} transpose(x), dimensions={0,1}
      zero = f32[] constant(0)
      cheap = f32[4] reduce(x, zero), dimensions={0}, to_apply=once
      dear = f32[4] reduce(x, zero), dimensions={0}, to_apply=twice
    })");
  const CostAnalysis costs(*module);
  const auto of = [&](absl::string_view name) { return costs.Of(*module->FindInstruction(name)); };
  EXPECT_EQ(of("moved").bytes, 128);
  EXPECT_EQ(of("renamed").bytes, 0);
  EXPECT_EQ(of("kept").bytes, 0);
  EXPECT_EQ(of("cheap").flops, 12);
  EXPECT_EQ(of("dear").flops, 24);
}

TEST(CostTest, ACustomCallCostsWhatItsRowSays) {
  const auto module = Parse(R"(ENTRY main {
      x = f32[2,8] parameter(0)
      op = (f32[2,3], s32[2,3]) topk(x), k=3
      call = (f32[2,3], s32[2,3]) custom-call(x), custom_call_target="TopK"
      misfit = f32[] custom-call(x), custom_call_target="TopK"
      marker = f32[2,8] custom-call(x), custom_call_target="Sharding"
    })");
  const CostAnalysis costs(*module);
  const auto of = [&](absl::string_view name) { return costs.Of(*module->FindInstruction(name)); };
  EXPECT_EQ(of("op").flops, 16 * 2);
  EXPECT_EQ(of("call").flops, 16 * 2);
  EXPECT_EQ(of("misfit").flops, 0);
  EXPECT_EQ(of("marker").bytes, 0);
}

TEST(CostTest, MultipliesByTripsAndSaysWhenTheyAreUnknown) {
  const std::string text = Must(ReadFile("resources/examples/nested_loops.hlo"));
  const auto module = ParseVerified(text);
  const CostAnalysis costs(*module);
  constexpr double kInner = 3 * (1 + 4) + 4;
  EXPECT_EQ(costs.Of(*module->FindInstruction("inner")).flops, kInner);
  EXPECT_EQ(costs.Of(*module->entry()).flops, 10 * (1 + kInner + 15 + 1) + 11);
  EXPECT_EQ(costs.RunsOf(*module->FindComputation("inner_condition")), 40);
  EXPECT_FALSE(costs.Of(*module->entry()).has_unknown_trips);

  const auto open = ParseVerified(absl::StrReplaceAll(text, {{"add(j, inner_step)", "add(j, j)"}}));
  EXPECT_TRUE(CostAnalysis(*open).Of(*open->entry()).has_unknown_trips);
}

// The figures are those of XLA's cost analysis.
TEST(CostTest, PaddingHolesAndPackingAreFree) {
  const auto module = ParseVerified(R"(
    sum { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
    ENTRY main {
      x = f32[1,16,16,8] parameter(0)
      k = f32[4,4,8,8] parameter(1)
      spread = f32[1,32,32,8] convolution(x, k), window={size=4x4 pad=2_2x2_2 lhs_dilate=2x2}, dim_labels=b01f_01io->b01f
      nibbles = s4[64,64]{1,0:E(4)} parameter(2)
      packed = s4[64,64]{1,0:E(4)} copy(nibbles)
      both = (f32[1,16,16,8], f32[4,4,8,8]) all-reduce(x, k), replica_groups={}, to_apply=sum
      relabelled = f32[8,16,16,1]{0,1,2,3} transpose(x), dimensions={3,2,1,0}
    })");
  const CostAnalysis costs(*module);
  const auto of = [&](absl::string_view name) { return costs.Of(*module->FindInstruction(name)); };
  EXPECT_EQ(of("spread").flops, 492'032);
  EXPECT_EQ(of("packed").bytes, 64 * 64);
  EXPECT_EQ(of("both").flops, 2048 + 1024);
  EXPECT_EQ(of("relabelled").bytes, 0);
}

TEST(CostTest, AConvolutionCostsTheTapsThatMeetData) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
  for (int round = 0; round < 300; ++round) {
    const int input = up_to(9), size = up_to(6), stride = up_to(4), holes = up_to(4);
    const int spread = up_to(3), low = up_to(9) - 3, high = up_to(9) - 3;
    const int end = (input - 1) * holes;
    const int room = end + low + high - (size - 1) * spread;
    if (room < 0) continue;
    int taps = 0;
    for (int start = -low; start <= room - low; start += stride) {
      for (int at = start; at < start + size * spread; at += spread) {
        taps += at >= 0 && at <= end && at % holes == 0;
      }
    }
    const std::string text = absl::StrFormat(
        "ENTRY e { x = f32[1,%d,1] parameter(0) k = f32[%d,1,1] parameter(1) ROOT y = f32[1,%d,1] "
        "convolution(x, k), window={size=%d stride=%d pad=%d_%d lhs_dilate=%d rhs_dilate=%d}, "
        "dim_labels=b0f_0io->b0f }",
        input, size, room / stride + 1, size, stride, low, high, holes, spread);
    const auto module = ParseVerified(text);
    EXPECT_EQ(CostAnalysis(*module).Of(*module->entry()).flops, 2 * taps) << text;
  }
}

TEST(CostTest, AFusionTouchesOnlyWhatItSlicesOrUpdates) {
  const auto module = ParseVerified(R"(
    take {
      a = bf16[1000,8] parameter(0)
      j = s32[] parameter(1)
      wide = f32[1000,8] convert(a)
      ROOT r = f32[1,8] dynamic-slice(wide, j, j), dynamic_slice_sizes={1,8}
    }
    put {
      b = f32[1000,8] parameter(0)
      u = f32[1,8] parameter(1)
      k = s32[] parameter(2)
      updated = f32[1000,8] dynamic-update-slice(b, u, k, k)
      flat = f32[8000] bitcast(updated)
      negated = f32[1,8] negate(u)
      ROOT two = (f32[8000], f32[1,8]) tuple(flat, negated)
    }
    put_in_a_copy {
      c = f32[1000,8] parameter(0)
      v = f32[1,8] parameter(1)
      l = s32[] parameter(2)
      other = f32[1000,8] negate(c)
      ROOT whole = f32[1000,8] dynamic-update-slice(other, v, l, l)
    }
    ENTRY main {
      narrow = bf16[1000,8] parameter(0)
      big = f32[1000,8] parameter(1)
      i = s32[] parameter(2)
      row = f32[1,8] fusion(narrow, i), kind=kLoop, calls=take
      in_place = (f32[8000], f32[1,8]) fusion(big, row, i), kind=kLoop, calls=put
      copied = f32[1000,8] fusion(big, row, i), kind=kLoop, calls=put_in_a_copy
    })");
  const CostAnalysis costs(*module);
  const auto of = [&](absl::string_view name) { return costs.Of(*module->FindInstruction(name)); };
  EXPECT_DOUBLE_EQ(of("row").bytes, 16 + 4 + 32);
  EXPECT_DOUBLE_EQ(of("in_place").bytes, 32 + 4 + 32 + 32);
  EXPECT_DOUBLE_EQ(of("copied").bytes, 32'000 + 32 + 4 + 32'000);
}

TEST(MetricTest, SharesAddUpWithConditionalsAndUncountedKernelsAreNamed) {
  const auto module = ParseVerified(R"(
    computes { a = f32[8,8] parameter(0) ROOT product = f32[8,8] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={0} }
    moves { b = f32[8,8] parameter(0) c = f32[8,8] copy(b) d = f32[8,8] copy(c) ROOT e = f32[8,8] negate(d) }
    ENTRY main {
      x = f32[8,8] parameter(0)
      p = pred[] parameter(1)
      mystery = f32[8,8] custom-call(x), custom_call_target="mine"
      ROOT either = f32[8,8] conditional(p, x, mystery), true_computation=computes, false_computation=moves
    })");
  const CostAnalysis costs(*module);
  const Metric flops = Must(Measure(MetricKind::kFlops, *module, costs));
  const Metric bytes = Must(Measure(MetricKind::kBytes, *module, costs));
  EXPECT_EQ(flops.total(), 2 * 8 * 8 * 8);
  EXPECT_EQ(flops.total(), costs.Of(*module->entry()).flops);
  EXPECT_EQ(bytes.total(), 4 * 512);
  EXPECT_EQ(bytes.total(), costs.Of(*module->entry()).bytes);
  EXPECT_EQ(flops.Of(*module->entry()->root()), 0);
  EXPECT_EQ(flops.WithCallees(*module->entry()->root()), flops.total());
  EXPECT_EQ(flops.caveat(), "the flops of 1 kernel cannot be counted: 1 × mine");
}

TEST(StatisticsTest, SharesTheWholeCostOutAmongOpcodes) {
  const auto module = ParseVerified(Must(ReadFile("resources/examples/nested_loops.hlo")));
  const CostAnalysis costs(*module);
  const ModuleStatistics statistics = GatherStatistics(*module, costs, 2);
  double flops = 0;
  for (const ModuleStatistics::OpcodeRow& row : statistics.opcodes) flops += row.cost.flops;
  EXPECT_EQ(flops, costs.Of(*module->entry()).flops);
  EXPECT_EQ(statistics.opcodes[0].opcode, "get-tuple-element");
  ASSERT_EQ(statistics.costliest.size(), 2);
  EXPECT_EQ(statistics.costliest[0].instruction, module->FindInstruction("total")->id());
  EXPECT_EQ(statistics.costliest[1].runs, 30);
}

}  // namespace
}  // namespace hloscope
