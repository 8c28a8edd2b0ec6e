#include <memory>
#include <string>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "core/analysis/map/block_facts.h"
#include "core/analysis/map/module_map.h"
#include "core/analysis/map/module_summary.h"
#include "core/analysis/map/op_words.h"
#include "core/analysis/map/runs.h"
#include "core/analysis/shared.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"
#include "tests/support/toy_model.h"

namespace hloscope {
namespace {

struct Mapped {
  explicit Mapped(std::unique_ptr<HloModule> of) : module(std::move(of)) {}
  explicit Mapped(const std::string& text) : module(ParseVerified(text)) {}

  // "layer× 4(norm mlp)", to that depth.
  std::string Tree(int depth = 2, BlockId id = BlockId::kRoot) const {
    return absl::StrJoin(map[id].children, " ", [&](std::string* out, BlockId child) {
      absl::StrAppend(out, map[child].name, CountText(map[child]));
      if (depth > 1 && !map[child].children.empty())
        absl::StrAppend(out, "(", Tree(depth - 1, child), ")");
    });
  }
  BlockId Find(const char* name) const { return SearchBlocks(map, name).at(0); }

  void ExpectWhole() const {
    const Block& root = map[BlockId::kRoot];
    EXPECT_EQ(root.instruction_count, module->instruction_count());
    EXPECT_NEAR(root.flops, costs.Of(*module->entry()).flops, 1e-9 * root.flops);
    absl::flat_hash_set<Op> held;
    for (const Op op : map.InstructionsOf(InstanceId::kRoot)) EXPECT_TRUE(held.insert(op).second);
    for (const Op op : module->entry()->instructions())
      EXPECT_TRUE(held.contains(op)) << op->name();
    for (size_t i = 0; i < map.block_count(); ++i) {
      const Block& block = map[BlockId(i)];
      EXPECT_LE(block.children.size(), kMaxLevelSize);
      double flops = 0;
      for (const BlockId child : block.children) flops += map[child].flops;
      EXPECT_NEAR(block.children.empty() ? block.flops : flops, block.flops, 1e-9 * block.flops);
      for (const InstanceId each : block.instances) {
        const auto shown =
            absl::c_count_if(map[each].own, [&](Op op) { return map.roles().IsShown(op); });
        EXPECT_LE(shown, map[each].children.empty() ? kMaxLevelSize : 0);
      }
    }
  }

  std::unique_ptr<HloModule> module;
  CostAnalysis costs{*module};
  ModuleMap map{*module, costs};
};

TEST(MapTest, FoldsTheLayersThatScopesName) {
  const Mapped toy(ToyModelText({.layers = 6, .odd_layer = 2}));
  toy.ExpectWhole();
  EXPECT_EQ(toy.Tree(), "parameters layer× 6(norm attention mlp other) result");
  const std::vector<InstanceId>& layers = toy.map[toy.Find("layer")].instances;
  EXPECT_EQ(LikenessText(toy.map, layers[0]), "all alike but layer_2");
  EXPECT_EQ(toy.map[layers[2]].difference, "1 more tanh");
  // Two dots of 16 × 16 × 64 multiply-adds and a tanh in each layer, and one more tanh.
  EXPECT_EQ(toy.map[toy.Find("MLP")].flops, 6 * (2 * 32768 + 1024) + 1024);
  EXPECT_EQ(ParametersOf(toy.map, toy.Find("mlp")).ToString(), "12 arrays, 48 KiB");
}

TEST(MapTest, FindsLayersWithoutMetadata) {
  const Mapped toy(ToyModelText({.layers = 6, .has_scopes = false}));
  toy.ExpectWhole();
  EXPECT_EQ(toy.Tree(), "parameters layer× 6(attention mlp) result");
  EXPECT_EQ(toy.map.BlockOf(toy.module->FindInstruction("scale3")),
            toy.map.BlockOf(toy.module->FindInstruction("q0")));
}

TEST(MapTest, ALayerBeginsWhereNoResidualConnectionIsCut) {
  // The last two convolutions of a layer also stand before the first, as in MobileNet.
  constexpr char kPoint[] = "window={size=1}, dim_labels=b0f_0io->b0f";
  constexpr char kWide[] = "window={size=3 pad=1_1}, dim_labels=b0f_0io->b0f";
  std::string text = absl::StrFormat(R"(ENTRY main {
    x = f32[1,8,4] parameter(0)  point = f32[1,4,4] parameter(1)  wide = f32[3,4,4] parameter(2)
    stem = convolution(x, wide), %s
    v0 = convolution(stem, point), %s)",
                                     kWide, kPoint);
  for (int i = 1; i <= 8; ++i) {
    absl::StrAppendFormat(&text, R"(
      a%1$d = convolution(v%2$d, point), %3$s
      b%1$d = convolution(a%1$d, wide), %4$s
      c%1$d = convolution(b%1$d, point), %3$s
      v%1$d = add(v%2$d, c%1$d))",
                          i, i - 1, kPoint, kWide);
  }
  absl::StrAppend(&text, "\nhead = convolution(v8, point), ", kPoint);
  const Mapped net(text + "}");
  const auto layer_of = [&](const char* name) {
    return net.map.NameOf(net.map.PathTo(net.map.InstanceOf(net.module->FindInstruction(name)))[0]);
  };
  for (const char* name : {"a3", "b3", "c3", "v3"}) EXPECT_EQ(layer_of(name), "layer 2") << name;
}

// A loop of up to three trips over two stacks of weights with those names.
std::string ScanText(const char* first, const char* second, const char* goes_on = "more") {
  return absl::StrFormat(R"(
    condition {
      s = (s32[], f32[4,4], f32[3,4,4], f32[3,4,4], pred[]) parameter(0)
      i = get-tuple-element(s), index=0
      flag = get-tuple-element(s), index=4
      three = s32[] constant(3)
      more = pred[] compare(i, three), direction=LT
      ROOT both = pred[] and(more, %s)
    }
    body {
      s = (s32[], f32[4,4], f32[3,4,4], f32[3,4,4], pred[]) parameter(0)
      i = get-tuple-element(s), index=0  x = get-tuple-element(s), index=1
      us = get-tuple-element(s), index=2  vs = get-tuple-element(s), index=3
      flag = get-tuple-element(s), index=4
      zero = s32[] constant(0)  one = s32[] constant(1)  next = add(i, one)
      u = f32[1,4,4] dynamic-slice(us, i, zero, zero), dynamic_slice_sizes={1,4,4}
      flat = f32[4,4] reshape(u)
      y = f32[4,4] dot(x, flat), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      ROOT t = tuple(next, y, us, vs, flag)
    }
    ENTRY main {
      x = f32[4,4] parameter(0)
      us = f32[3,4,4] parameter(1), metadata={op_name="%s"}
      vs = f32[3,4,4] parameter(2), metadata={op_name="%s"}
      flag = pred[] parameter(3)
      zero = s32[] constant(0)
      first = tuple(zero, x, us, vs, flag)
      ROOT loop = while(first), condition=condition, body=body
    })",
                         goes_on, first, second);
}

TEST(MapTest, ALoopIsNamedAfterWhatItsWeightsShare) {
  const auto name = [](const char* first, const char* second) {
    const Mapped scan(ScanText(first, second));
    return scan.map[scan.map.BlockOf(scan.module->FindInstruction("loop"))].name;
  };
  EXPECT_EQ(name("params.encoder.query.kernel", "params.encoder.quick.kernel"), "encoder");
  EXPECT_EQ(name("atom_decoderq_projection.weights", "atom_decoderffw.weights"), "atom_decoder");
  EXPECT_EQ(name("params.up.kernel", "params.down.kernel"), "layer");
}

TEST(MapTest, ALoopThatMayEndSoonerSaysSo) {
  EXPECT_EQ(Mapped(ScanText("", "")).Tree(1), "parameters layer× 3");
  EXPECT_EQ(Mapped(ScanText("", "", "flag")).Tree(1), "parameters layer× ≤ 3");
}

TEST(MapTest, LayersAreRecognisedByHowTheirOpsAreConnected) {
  const auto recognised = [](const std::string& lines) {
    const Mapped ops(absl::StrCat(
        "ENTRY main { x = f32[4,4] parameter(0)\n",
        absl::StrReplaceAll(lines, {{"@", ", lhs_contracting_dims={1}, rhs_contracting_dims={0}"}}),
        "}"));
    return RecogniseLayer(ops.module->entry()->PostOrder(), ops.map.roles());
  };
  EXPECT_EQ(recognised("a = dot(x, x)@ h = tanh(a) b = dot(h, x)@"), "mlp");
  EXPECT_EQ(recognised("a = dot(x, x)@ h = tanh(a) b = dot(x, x)@ c = add(h, b)"), "");
  EXPECT_EQ(recognised("i = f32[4,4] iota(), iota_dimension=1  e = compare(x, i), direction=EQ "
                       "hot = f32[4,4] convert(e)  rows = dot(hot, x)@"),
            "embedding");
}

TEST(MapTest, PartsOfALongStretchAreNamedAfterTheirFiles) {
  std::string text = "ENTRY main {\n v0 = f32[4] parameter(0)\n";
  for (int i = 1; i <= 48; ++i) {
    absl::StrAppendFormat(&text, "v%d = negate(v%d), metadata={source_file=\"ode/%s.py\"}\n", i,
                          i - 1, i <= 24 ? "stages" : "control");
  }
  EXPECT_EQ(Mapped(text + "}").Tree(), "parameters negate(stages.py control.py)");
}

TEST(MapTest, AValueThatPassesThroughOtherStillLinksItsBlocks) {
  const Mapped toy(ToyModelText({}));
  std::vector<std::string> links;
  for (const auto& [from, to, values] : LinksIn(toy.map, toy.map[toy.Find("layer")].instances[1]))
    links.push_back(
        absl::StrCat(toy.map[from].name, ">", toy.map[to].name, " ", values.ToString()));
  EXPECT_THAT(links,
              testing::ElementsAre("norm>attention f32[2,8,16]", "attention>mlp f32[2,8,16]"));
}

TEST(MapTest, AnOptimizersUpdatesAreOneBlock) {
  std::string text = "ENTRY main {\n rate = f32[] parameter(0)\n";
  std::vector<std::string> results;
  for (int i = 1; i <= 200; ++i) {
    absl::StrAppendFormat(&text, R"(
      w%1$d = f32[%1$d] parameter(%1$d)
      rate%1$d = f32[%1$d] broadcast(rate), dimensions={}
      step%1$d = f32[%1$d] multiply(w%1$d, rate%1$d)
      new%1$d = f32[%1$d] subtract(w%1$d, step%1$d))",
                          i);
    results.push_back(absl::StrCat("new", i));
  }
  const Mapped updates(
      absl::StrCat(text, "\nROOT all = tuple(", absl::StrJoin(results, ","), ")}"));
  updates.ExpectWhole();
  EXPECT_EQ(updates.Tree(), "parameters update× 200 result");
  EXPECT_EQ(LikenessText(updates.map, updates.map[updates.Find("update")].instances[0]),
            "sizes differ");
}

TEST(MapTest, ASharedFunctionCountsInEachBlockThatCallsIt) {
  const Mapped shared(R"(
    f { p = f32[10] parameter(0)  ROOT e = f32[10] exponential(p) }
    ENTRY main {
      x = f32[10] parameter(0)
      a = f32[10] call(x), to_apply=f, metadata={op_name="first/call"}
      b = f32[10] call(a), to_apply=f, metadata={op_name="second/call"}
      ROOT c = f32[10] call(b), to_apply=f, metadata={op_name="second/call"}
    })");
  EXPECT_EQ(shared.map[shared.Find("first")].flops, 10);
  EXPECT_EQ(shared.map[shared.Find("second")].flops, 20);
}

TEST(MapTest, NoLevelIsTooLong) {
  for (const bool has_scopes : {false, true}) {
    std::string text = "ENTRY main {\n v0 = f32[4] parameter(0)\n";
    for (int i = 1; i <= 2000; ++i) {
      absl::StrAppend(&text, "v", i, " = f32[4] negate(v", i - 1, ")",
                      has_scopes ? absl::StrCat(", metadata={op_name=\"s", i, "x/neg\"}\n") : "\n");
    }
    Mapped(text + "}").ExpectWhole();
  }
}

TEST(MapTest, RandomModulesAddUp) {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Mapped(RandomModule(seed)).ExpectWhole();
  }
}

TEST(MapTest, TheLongestRunWins) {
  const auto runs =
      FindRuns({9, 1, 1, 2, 1, 1, 2, 1, 1, 2, 7, 7}, [](const auto&) { return true; });
  ASSERT_EQ(runs.size(), 2);
  EXPECT_THAT(runs[0], testing::FieldsAre(1, 3, 3));
  EXPECT_THAT(runs[1], testing::FieldsAre(10, 1, 2));
}

TEST(MapTest, TheSummaryGroupsParametersByName) {
  std::vector<std::string> rows;
  const std::unique_ptr<HloModule> module = ParseVerified(ToyModelText({.layers = 20}));
  for (const ModuleSummary::Row& row : SummarizeModule(*module).parameters)
    rows.push_back(absl::StrCat(row.name, " ", row.count, " ", row.bytes));
  EXPECT_THAT(rows, testing::ElementsAre("params.wd 20 81920", "params.wu 20 81920",
                                         "params.wq 20 20480", "x 1 1024"));
}

TEST(SharedAnalysisTest, IsMadeOnceForAModuleAndKeepsItNoLongerThanItIsHeld) {
  std::shared_ptr<const HloModule> module =
      ParseVerified("ENTRY e { x = f32[4] parameter(0)  ROOT y = f32[4] negate(x) }");
  std::shared_ptr<const ModuleMap> map = SharedMap(module);
  EXPECT_EQ(SharedMap(module), map);
  EXPECT_NE(SharedMap(module->Clone()), map);
  {
    const std::shared_ptr<const CostAnalysis> costs = SharedCosts(module);
    EXPECT_EQ(costs->Of(*module->entry()).flops, 4);
    EXPECT_EQ(SharedCosts(module), costs);
  }

  const std::weak_ptr<const HloModule> watched = std::exchange(module, nullptr);
  EXPECT_FALSE(watched.expired());
  map = nullptr;
  EXPECT_TRUE(watched.expired());
}

}  // namespace
}  // namespace hloscope
