// The structural diff, on random modules.

#include <memory>
#include <string>
#include <vector>

#include "core/base/file.h"
#include "core/diff/change_list.h"
#include "core/passes/pipeline.h"
#include "tests/diff/scramble.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

constexpr uint32_t kSeedCount = 100;

TEST(DiffPropertyTest, RenamingAndReorderingAreNoChange) {
  for (uint32_t seed = 0; seed <= kSeedCount; ++seed) {
    const std::shared_ptr<const HloModule> module =
        seed < kSeedCount ? RandomModule(seed)
                          : Parse(Must(ReadFile("tests/data/every_attribute.hlo")));
    EXPECT_EQ(Summarize(DiffByStructure(module, Scramble(*module, seed).module)), "no differences")
        << "seed " << seed;
  }
}

TEST(DiffPropertyTest, SeparateEditsAreExactlyTheChanges) {
  for (uint32_t seed = 0; seed < kSeedCount; ++seed) {
    const std::shared_ptr<const HloModule> module = RandomModule(seed);
    const Scrambled copy = Scramble(*module, seed, 1 + seed % 6);
    const ModuleDiff diff = DiffByStructure(module, copy.module);
    std::vector<std::string> reported;
    for (const InstructionDiff& entry : diff.instructions) {
      if (entry.state == DiffState::kUnchanged) continue;
      reported.push_back(entry.after != nullptr ? entry.after->name()
                                                : "removed " + entry.before->name());
    }
    std::vector<std::string> edited;
    for (const HloInstruction* each : copy.edited) edited.push_back(each->name());
    EXPECT_THAT(reported, ::testing::UnorderedElementsAreArray(edited)) << "seed " << seed;
  }
}

TEST(DiffPropertyTest, RecoversThePairsThatEachPassKnowsById) {
  std::vector<std::shared_ptr<const HloModule>> modules;
  for (uint32_t seed = 0; seed < 20; ++seed) modules.push_back(RandomModule(seed));
  Recovery total;
  for (const Pass& pass : PassRegistry::Builtin().passes()) {
    for (uint32_t seed = 0; seed < modules.size(); ++seed) {
      PipelineResult result = Must(RunPipeline(*modules[seed], {pass.name}, {.verify = false}));
      if (result.log.rewrites.empty()) continue;
      AddRecovery(DiffById(modules[seed], std::move(result.module), &result.log), seed, total);
    }
  }
  ASSERT_GT(total.known, 5000);
  EXPECT_GE(total.found, total.known * 95 / 100);
}

}  // namespace
}  // namespace hloscope
