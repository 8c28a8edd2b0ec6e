#include "core/passes/pipeline.h"

#include <functional>
#include <string>
#include <utility>

#include "core/io/text/printer.h"
#include "core/passes/fixed_point.h"
#include "tests/passes/expect.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr Rule kMistake = {"mistake"};

constexpr char kConvolution[] = R"(ENTRY main {
  x = f32[1,6,4] parameter(0)
  k = f32[3,1,4] parameter(1)
  dead = f32[1,6,4] negate(x)
  deader = f32[1,6,4] negate(dead)
  ROOT c = f32[1,4,4] convolution(x, k), window={size=3}, dim_labels=b0f_0io->b0f, feature_group_count=4, operand_precision={highest,highest}
})";

std::vector<std::string> FaultsOfPass(std::function<absl::Status(Rewriter&)> run) {
  PassRegistry registry = PassRegistry::Builtin();
  Must(registry.Add({"careless", "Test", "", std::move(run)}));
  const PipelineResult result = Must(RunPipeline(
      *ParseVerified(kConvolution), {"dce", "careless", "cse"}, {.registry = &registry}));
  std::vector<std::string> messages;
  for (const Diagnostic& fault : result.faults) messages.push_back(fault.message);
  return messages;
}

// Of a pass that makes one edit at the root.
std::vector<std::string> FaultsOfEdit(void (*change)(Edit&, Op)) {
  return FaultsOfPass([change](Rewriter& rewriter) {
    const Op root = rewriter.module().entry()->root();
    return rewriter.Apply(kMistake, root, "", [&](Edit& edit) { change(edit, root); });
  });
}

TEST(PassRegistryTest, ListsByGroupThenByNameAndRefusesARepeat) {
  PassRegistry registry;
  for (const auto& [name, group] : {std::pair("z", "B"), {"y", "A"}, {"x", "B"}})
    Must(registry.Add({name, group}));
  std::string order;
  for (const Pass& pass : registry.passes()) order += pass.name;
  EXPECT_EQ(order, "xzy");
  EXPECT_THAT(registry.Add({"y", "C"}), FailsWith("already a pass named y"));
}

TEST(PipelineTest, RefusesAnUnknownPassAndStopsWhenCancelled) {
  const std::unique_ptr<HloModule> module = ParseVerified(kConvolution);
  EXPECT_THAT(RunPipeline(*module, {"dce", "dec"}), FailsWith("no pass named 'dec'"));
  const PipelineOptions options;
  options.cancellation.Cancel();
  EXPECT_TRUE(absl::IsCancelled(RunPipeline(*module, {"dce"}, options).status()));
}

TEST(PipelineTest, SaysThatItStoppedOnlyIfThereWasMoreToDo) {
  const std::unique_ptr<HloModule> module = ParseVerified(kConvolution);
  EXPECT_TRUE(Must(RunPipeline(*module, {"dce", "cse"}, {.max_rewrites = 1})).log.stopped_early);
  EXPECT_FALSE(Must(RunPipeline(*module, {"dce", "cse"}, {.max_rewrites = 2})).log.stopped_early);
  EXPECT_EQ(module->instruction_count(), 5);
}

TEST(PipelineTest, NamesThePassThatBrokeTheModule) {
  EXPECT_THAT(FaultsOfEdit([](Edit& edit, Op root) { edit.SetOperand(root, 1, root->operand(0)); }),
              ElementsAre(HasSubstr("after careless: convolution %c")));
}

TEST(PipelineTest, NamesThePassThatLostAPrecision) {
  const auto rebuild = [](Edit& edit, Op root) {
    ConvolutionAttributes attributes = root->attributes<ConvolutionAttributes>();
    attributes.precision = {};
    edit.Replace(root, edit.builder().Convolution(root->operand(0), root->operand(1), attributes));
  };
  EXPECT_THAT(FaultsOfEdit(rebuild),
              ElementsAre("careless lost the operand_precision of convolution %c"));
  EXPECT_THAT(FaultsOfEdit([](Edit& edit, Op root) {
                edit.Replace(root, edit.builder().CloneWithOperands(root, root->operands()));
              }),
              IsEmpty());
}

TEST(PipelineTest, NamesThePassThatLostAGroupCount) {
  const auto ungroup = [](Edit& edit, Op root) {
    ConvolutionAttributes attributes = root->attributes<ConvolutionAttributes>();
    attributes.feature_group_count = 1;
    edit.SetAttributes(root, attributes);
    edit.SetOperand(root, 1, edit.builder().Iota(ShapeOf("f32[3,4,4]"), 0));
  };
  EXPECT_THAT(FaultsOfEdit(ungroup),
              ElementsAre("careless lost the feature_group_count of convolution %c"));
}

TEST(PipelineTest, SaysWhenAFixedPointIsNotReached) {
  const auto restless = [](Rewriter& rewriter) {
    return RunToFixedPoint(rewriter, [&] {
      const Op root = rewriter.module().entry()->root();
      return rewriter.Apply(kMistake, root, "", [&](Edit& edit) {
        edit.SetRoot(edit.builder().Unary(Opcode::kCopy, root));
      });
    });
  };
  EXPECT_THAT(FaultsOfPass(restless), ElementsAre("careless reached no fixed point"));
}

TEST(PipelineTest, RewritesAroundWhatIsBrokenOrUnknown) {
  const std::unique_ptr<HloModule> module = Parse(R"(ENTRY main {
    x = f32[4] parameter(0)
    same = f32[4] reshape(x)
    broken = f32[5] negate(same)
    twice = f32[5] negate(broken)
    novel = f32[4] reshape(x), flavour=mild
    ROOT out = (f32[5], f32[4]) tuple(twice, novel)
  })");
  const PipelineResult result = Must(RunPipeline(*module, {"simplification"}));
  EXPECT_THAT(result.faults, IsEmpty());
  EXPECT_EQ(result.problems.size(), 2);
  EXPECT_EQ(result.log.rewrites.size(), 1);
  EXPECT_THAT(PrintModule(*result.module), HasSubstr("%broken = f32[5] negate(%x)"));
}

}  // namespace
}  // namespace hloscope
