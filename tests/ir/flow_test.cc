#include <string>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/ir/flow/dimension_relations.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/flow/value_tracer.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

constexpr char kPlumbing[] = R"(
  twice { t = f32[4] parameter(0) ROOT doubled = f32[4] add(t, t) }
  branch { b = f32[4] parameter(0) ROOT kept = f32[4] copy(b) }
  body {
    state = (pred[], f32[4]) parameter(0)
    go = pred[] get-tuple-element(state), index=0
    v = f32[4] get-tuple-element(state), index=1
    chosen = f32[4] conditional(go, v, v), true_computation=branch, false_computation=branch
    ROOT next = (pred[], f32[4]) tuple(go, chosen)
  }
  condition {
    seen = (pred[], f32[4]) parameter(0)
    ROOT more = pred[] get-tuple-element(seen), index=0
  }
  ENTRY main {
    p = pred[] parameter(0)
    x = f32[4] parameter(1)
    marked = f32[4] custom-call(x), custom_call_target="Sharding"
    copying = (f32[4], f32[4], u32[]) copy-start(marked)
    copied = f32[4] copy-done(copying)
    first = (pred[], f32[4]) tuple(p, copied)
    loop = (pred[], f32[4]) while(first), condition=condition, body=body
    last = f32[4] get-tuple-element(loop), index=1
    start = ((f32[4]), f32[4], s32[]) async-start(last), calls=twice
    ROOT done = f32[4] async-done(start)
  })";

std::vector<ValuePart> HopsOf(decltype(ForEachSource) walk, const ValuePart& part) {
  std::vector<ValuePart> parts;
  walk(part, [&](const Hop& hop) { parts.push_back(hop.part); }, std::nullopt);
  return parts;
}

std::vector<std::string> Named(const std::vector<ValuePart>& parts) {
  std::vector<std::string> names;
  for (const ValuePart& part : parts) {
    names.push_back(part.instruction->name() + absl::StrJoin(part.index, ""));
  }
  return names;
}

TEST(ValueFlowTest, CrossesLoopsBranchesAndAsynchronousOps) {
  const auto module = ParseVerified(kPlumbing);
  const auto hops = [&](decltype(ForEachSource) walk, const char* name, ShapeIndex index = {}) {
    return Named(HopsOf(walk, {module->FindInstruction(name), index}));
  };
  EXPECT_THAT(hops(ForEachSource, "loop", {1}), ElementsAre("first1", "next1"));
  EXPECT_THAT(hops(ForEachDestination, "loop", {1}),
              UnorderedElementsAre("seen1", "state1", "last"));
  EXPECT_THAT(hops(ForEachSource, "b"), ElementsAre("v", "v"));
  EXPECT_THAT(hops(ForEachDestination, "last"), UnorderedElementsAre("start00", "t"));
  EXPECT_THAT(hops(ForEachSource, "start", {1}), ElementsAre("doubled"));
  EXPECT_THAT(hops(ForEachSource, "done"), ElementsAre("start1"));
  EXPECT_THAT(hops(ForEachSource, "doubled"), IsEmpty());
  EXPECT_THAT(hops(ForEachDestination, "more"), IsEmpty());
  EXPECT_EQ(ValueTracer().Source({module->FindInstruction("first"), {1}}).instruction->name(), "x");
}

void ExpectInverse(const HloInstruction& op) {
  op.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& shape) {
    const ValuePart part{&op, index};
    for (const ValuePart& source : HopsOf(ForEachSource, part)) {
      EXPECT_TRUE(Compatible(source.shape(), shape)) << op.Ref();
      EXPECT_TRUE(absl::c_linear_search(HopsOf(ForEachDestination, source), part)) << op.Ref();
    }
    for (const ValuePart& destination : HopsOf(ForEachDestination, part)) {
      EXPECT_TRUE(absl::c_linear_search(HopsOf(ForEachSource, destination), part)) << op.Ref();
    }
  });
}

void ExpectTrueOfSizes(const HloInstruction& op, const DimensionRelation& relation) {
  const auto sizes = [&](const OpDimensions& dimensions) {
    Dims all;
    for (const OpDimension each : dimensions) all.push_back(each.SizeIn(op));
    return all;
  };
  const Dims from = sizes(relation.from);
  const Dims to = sizes(relation.to);
  if (relation.HasOneSize()) {
    const Dims all = Joined({from, to});
    EXPECT_THAT(all, testing::Each(all.front())) << op.Ref();
  } else if (relation.kind == DimensionRelation::Kind::kRegrouped) {
    EXPECT_EQ(Product(from), Product(to)) << op.Ref();
  } else if (relation.kind == DimensionRelation::Kind::kJoined) {
    EXPECT_EQ(absl::c_accumulate(from, int64_t{0}), to[0]) << op.Ref();
  } else if (relation.kind == DimensionRelation::Kind::kIndexed) {
    EXPECT_THAT(to, testing::Each(relation.extent)) << op.Ref();
  }
}

TEST(ValueFlowTest, IsConsistentOnRandomModules) {
  int relations = 0;
  for (uint32_t seed = 0; seed <= 100; ++seed) {
    const auto module = seed == 0 ? ParseVerified(kPlumbing) : RandomModule(seed);
    for (const HloComputation* computation : module->computations()) {
      for (const Op op : computation->instructions()) {
        ExpectInverse(*op);
        const auto listed = DimensionRelations(*op);
        if (!listed) continue;
        for (const DimensionRelation& relation : *listed) ExpectTrueOfSizes(*op, relation);
        relations += std::ssize(*listed);
      }
    }
  }
  EXPECT_GT(relations, 1000);
}

// "kind from > to", where "b1" is dimension 1 of operand b, and "r1" that of the result.
std::vector<std::string> Relations(absl::string_view body) {
  constexpr const char* kKinds[] = {"same",     "reversed",  "mixed",  "reduced",
                                    "joined",   "regrouped", "sliced", "padded",
                                    "windowed", "indexed",   "scaled", "fixed"};
  const auto module = ParseVerified(absl::StrCat("ENTRY main {", body, "}"));
  const auto name = [](std::string* out, OpDimension each) {
    absl::StrAppend(out, std::string(1, each.is_result() ? 'r' : 'a' + each.operand),
                    each.dimension);
  };
  std::vector<std::string> lines;
  const auto relations = DimensionRelations(*module->entry()->root());
  for (const DimensionRelation& each : relations.value()) {
    lines.push_back(absl::StrCat(kKinds[static_cast<int>(each.kind)], " ",
                                 absl::StrJoin(each.from, "", name), ">",
                                 absl::StrJoin(each.to, "", name)));
  }
  return lines;
}

TEST(DimensionRelationsTest, TellApartDimensionsOfOneSize) {
  EXPECT_THAT(Relations(R"(a = f32[8,8,8] parameter(0) b = f32[8,8,8] parameter(1)
                ROOT r = f32[8,8,8] dot(a, b), lhs_batch_dims={1}, rhs_batch_dims={2},
                    lhs_contracting_dims={0}, rhs_contracting_dims={1})"),
              ElementsAre("same a1b2>r0", "reduced a0b1>", "same a2>r1", "same b0>r2"));
  EXPECT_THAT(Relations(R"(a = f32[4,4,4] parameter(0) b = s32[4,1] parameter(1)
                ROOT r = f32[4,4] gather(a, b), offset_dims={1}, collapsed_slice_dims={1},
                    start_index_map={1}, operand_batching_dims={0},
                    start_indices_batching_dims={0}, index_vector_dim=1, slice_sizes={1,1,4})"),
              ElementsAre("indexed a1>", "indexed a2>r1", "fixed b1>", "same a0b0>", "same b0>r0"));
  EXPECT_THAT(Relations(R"(a = f32[4,4,4] parameter(0) b = f32[3,1,4] parameter(1)
                ROOT r = f32[4,2,4] convolution(a, b), window={size=3}, dim_labels=b0f_0io->b0f,
                    feature_group_count=4)"),
              ElementsAre("same a0>r0", "scaled a2>b2", "same b2>r2", "windowed a1b0>r1"));
}

TEST(DimensionRelationsTest, ABitcastRegroupsInTheOrderOfMemory) {
  EXPECT_THAT(Relations("a = f32[2,3,4]{0,2,1} parameter(0) ROOT r = f32[12,2]{1,0} bitcast(a)"),
              ElementsAre("regrouped a1a2>r0", "regrouped a0>r1"));
}

}  // namespace
}  // namespace hloscope
