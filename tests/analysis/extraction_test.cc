#include "core/analysis/extraction.h"

#include "core/io/text/printer.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

constexpr char kWhole[] = R"(
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
ENTRY main {
  x = f32[2,3] parameter(0)
  e = f32[2,3] exponential(x)
  t = f32[3,2] transpose(e), dimensions={1,0}
  zero = f32[] constant(0)
  total = f32[3] reduce(t, zero), dimensions={1}, to_apply=sum
  start = (f32[3], f32[3], u32[]) copy-start(total)
  ROOT done = f32[3] copy-done(start)
})";

// The signature and the instruction count of the extracted module, once printed and read again.
std::string Extracted(absl::string_view name, int64_t depth) {
  const auto module = ParseVerified(kWhole);
  const auto small =
      ParseVerified(PrintModule(*ExtractInstruction(module->FindInstruction(name), depth)));
  return small->header().entry_layout.ToString() + " " + std::to_string(small->instruction_count());
}

TEST(ExtractionTest, KeepsConstantsAndCalleesAndMakesParametersOfTheRest) {
  EXPECT_EQ(Extracted("total", 0), "(f32[3,2])->f32[3] 6");
}

TEST(ExtractionTest, GoesAsDeepAsAsked) {
  EXPECT_EQ(Extracted("total", 1), "(f32[2,3])->f32[3] 7");
  EXPECT_EQ(Extracted("total", 9), "(f32[2,3])->f32[3] 8");
}

TEST(ExtractionTest, KeepsAStartWithItsDone) {
  EXPECT_EQ(Extracted("start", 0), "(f32[3])->f32[3] 3");
  EXPECT_EQ(Extracted("done", 0), "(f32[3])->f32[3] 3");
}

}  // namespace
}  // namespace hloscope
