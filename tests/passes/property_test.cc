// Every registered pass, on random modules. HLOSCOPE_SEEDS=1000 asks for a longer search.

#include <cstdlib>
#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "core/io/text/printer.h"
#include "core/ir/verifier/verifier.h"
#include "tests/passes/expect.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

uint32_t SeedCount() {
  const char* asked = std::getenv("HLOSCOPE_SEEDS");
  return asked != nullptr ? std::stoi(asked) : 24;
}

// Gives some instructions a wrong shape, or too few operands.
void Damage(HloModule& module, uint32_t seed) {
  for (const HloComputation* computation : module.computations()) {
    for (const HloInstruction* each : computation->instructions()) {
      const size_t lot = (ToIndex(each->id()) * 7 + seed) % 31;
      if (lot == 0) module.Mutable(each).set_shape(Shape::Array(ElementType::kS16, {5}));
      if (lot == 1) module.Mutable(each).set_shape(Shape::Tuple({each->shape()}));
      if (lot == 2)
        module.Mutable(each).SetOperands(each->operands().subspan(0, each->operand_count() / 2));
    }
  }
}

class EveryPassTest : public ::testing::TestWithParam<std::string> {};

TEST_P(EveryPassTest, KeepsRandomModulesValidAndTheirResultsTheSame) {
  int changed = 0;
  for (uint32_t seed = 0; seed < SeedCount() && !HasFailure(); ++seed) {
    const std::unique_ptr<HloModule> module = RandomModule(seed);
    SCOPED_TRACE(absl::StrCat("seed ", seed, ":\n", PrintModule(*module)));
    ASSERT_EQ(Problems(*module), "");
    changed += !RunChecked(GetParam(), *module, /*most_stops=*/4).log.rewrites.empty();
  }
  EXPECT_GT(changed, 0) << "No random module has what this pass looks for.";
}

TEST_P(EveryPassTest, SurvivesBrokenModulesAndBreaksNothingMore) {
  for (uint32_t seed = 0; seed < SeedCount() && !HasFailure(); ++seed) {
    const std::unique_ptr<HloModule> module = RandomModule(seed);
    Damage(*module, seed);
    SCOPED_TRACE(absl::StrCat("seed ", seed, ":\n", PrintModule(*module)));
    const absl::StatusOr<PipelineResult> result = RunPipeline(*module, {GetParam()});
    ASSERT_TRUE(result.ok()) << result.status();
    for (const Diagnostic& fault : result->faults) ADD_FAILURE() << fault.message;
  }
}

std::vector<std::string> PassNames() {
  std::vector<std::string> names;
  for (const Pass& pass : PassRegistry::Builtin().passes()) names.push_back(pass.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Passes, EveryPassTest, ::testing::ValuesIn(PassNames()),
                         [](const auto& info) {
                           return absl::StrReplaceAll(info.param, {{"-", "_"}});
                         });

}  // namespace
}  // namespace hloscope
