#include "core/analysis/cost.h"

#include <string>

#include <absl/strings/str_replace.h>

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
  EXPECT_EQ(of("total").flops, 32);
  EXPECT_EQ(of("row").bytes, 2 * 16);
  EXPECT_EQ(of("broken").flops, 0);
  EXPECT_EQ(of("both").flops, 64);
  EXPECT_EQ(of("both").bytes, 2 * 128);
  EXPECT_EQ(costs.RunsOf(*module->FindComputation("fused")), 0);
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
  EXPECT_EQ(costs.Of(*module->entry()).flops, 10 * (1 + kInner + 16 + 1) + 11);
  EXPECT_EQ(costs.RunsOf(*module->FindComputation("inner_condition")), 40);
  EXPECT_FALSE(costs.Of(*module->entry()).has_unknown_trips);

  const auto open = ParseVerified(absl::StrReplaceAll(text, {{"add(j, inner_step)", "add(j, j)"}}));
  EXPECT_TRUE(CostAnalysis(*open).Of(*open->entry()).has_unknown_trips);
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
