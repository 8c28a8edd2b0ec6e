#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <random>
#include <string>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "core/base/file.h"
#include "core/eval/compare/differences.h"
#include "core/eval/compare/widening.h"
#include "core/eval/inputs.h"
#include "core/eval/pull/combine.h"
#include "core/eval/pull/puller.h"
#include "core/io/text/parser.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope::eval {
namespace {

// Pulls all elements of each output in a shuffled order, and then a few. In wide arithmetic the
// order of a sum does not show. False if the module cannot be pulled.
bool PullsAsItRuns(const HloModule& written, InputStyle style = InputStyle::kOrdinary) {
  const auto module = Widened(written);
  const EvalOptions options;
  if (!EstimateWork(*module).ok()) return false;
  const InputMaker maker(*module);
  const absl::StatusOr<Literal> whole = Evaluate(*module, maker.Arguments(0, style));
  if (!whole.ok()) return false;
  const FlatModule flat = Must(FlatModule::Of(*module));
  Puller puller(
      flat,
      [&](int64_t number, const ShapeIndex& index, PositionSpan positions) {
        return maker.ArrayOf(*module->entry()->parameter(number), index, 0, style).At(positions);
      },
      options);
  const std::vector<Literal> outputs = whole->Arrays();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].shape().is_dynamic()) return false;
    Positions positions(outputs[i].element_count());
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::shuffle(positions, std::mt19937(0));
    for (const size_t count : {2000, 3}) {
      positions.resize(std::min(count, positions.size()));
      const absl::StatusOr<Literal> pulled = puller.Pull(flat.outputs[i], positions);
      if (!pulled.ok()) return false;
      const Literal wanted = Taken(outputs[i], positions);
      const std::vector<double> distances = Distances(wanted, *pulled);
      for (size_t k = 0; k < distances.size(); ++k) {
        if (distances[k] == 0 || (!IsInteger(wanted.element_type()) &&
                                  distances[k] < 1e-9 * (1 + std::abs(wanted.GetComplex(k))))) {
          continue;
        }
        ADD_FAILURE() << "output " << i << " at " << positions[k] << " is " << pulled->GetDouble(k)
                      << ", not " << wanted.GetDouble(k);
        return true;
      }
    }
  }
  return true;
}

std::unique_ptr<HloModule> WithReducers(absl::string_view body) {
  return ParseVerified(absl::StrCat(R"(HloModule m
    sum { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
    last { a = f32[] parameter(0) ROOT b = f32[] parameter(1) }
    ge { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = pred[] compare(a, b), direction=GE }
    ENTRY main {
      x = f32[4,6,5] parameter(0)
      i = s32[3,2] parameter(1)
      k = s32[] parameter(2)
      z = f32[] constant(0)
      )",
                                    body, "\n}"));
}

TEST(PullTest, AgreesWithTheEvaluatorOnEachKindOfOp) {
  for (const char* body : {
           "ROOT r = f32[6,3,6] pad(x, z), padding=1_1x-1_-2x-3_0_1",
           "ROOT r = f32[2,2,5] slice(x), slice={[1:3],[1:6:3],[0:5]}",
           "ROOT r = f32[4,6,5] reverse(x), dimensions={0,2}",
           "t = f32[5,4,6] transpose(x), dimensions={2,0,1}\nROOT r = f32[20,6] reshape(t)",
           "n = f32[4,6,5] negate(x)\nROOT r = f32[4,18,5] concatenate(x, n, x), dimensions={1}",
           "c = f32[4,6,5]{0,2,1} copy(x)\nROOT r = f32[30,4]{1,0} bitcast(c)",
           "c = f32[4,6,5]{2,1,0:T(4,4)} copy(x)\nROOT r = f32[4,8,8]{2,1,0} bitcast(c)",
           "ROOT r = u8[4,6,5,4] bitcast-convert(x)",
           "s = f32[2,2,2] dynamic-slice(x, k, k, k), dynamic_slice_sizes={2,2,2}\n"
           "n = f32[2,2,2] negate(s)\nROOT r = f32[4,6,5] dynamic-update-slice(x, n, k, k, k)",
           "g = f32[3,2,5] gather(x, i), offset_dims={1,2}, collapsed_slice_dims={0}, "
           "start_index_map={0,1}, index_vector_dim=1, slice_sizes={1,2,5}\n"
           "ROOT r = f32[4,6,5] scatter(x, i, g), update_window_dims={1,2}, "
           "inserted_window_dims={0}, "
           "scatter_dims_to_operand_dims={1,0}, index_vector_dim=1, to_apply=last",
           "ROOT r = f32[6] reduce(x, z), dimensions={2,0}, to_apply=sum",
           "w = f32[4,3,4] reduce-window(x, z), window={size=1x3x2 stride=1x2x1 pad=0_0x1_1x0_0}, "
           "to_apply=sum\nROOT r = f32[4,6,5] select-and-scatter(x, w, z), "
           "window={size=1x3x2 stride=1x2x1 pad=0_0x1_1x0_0}, select=ge, scatter=sum",
           "ROOT r = f32[6,4,4] dot(x, x), lhs_batch_dims={1}, rhs_batch_dims={1}, "
           "lhs_contracting_dims={2}, rhs_contracting_dims={2}",
           "w = f32[4,3,2] parameter(3)\nROOT r = f32[4,4,5] convolution(x, w), "
           "dim_labels=bf0_oi0->bf0, "
           "feature_group_count=2, window={size=2 stride=2 pad=1_2 lhs_dilate=2 rhs_dilate=2 "
           "rhs_reversal=1}",
           "ROOT r = f32[4,6,5] sort(x), dimensions={1}, to_apply=ge",
           "s = f32[6] parameter(3)\nROOT r = (f32[4,6,5], f32[6], f32[6]) "
           "batch-norm-training(x, s, s), epsilon=0.001, feature_index=1",
       }) {
    SCOPED_TRACE(body);
    for (const InputStyle style : {InputStyle::kOrdinary, InputStyle::kOutOfRange}) {
      EXPECT_TRUE(PullsAsItRuns(*WithReducers(body), style));
    }
  }
}

TEST(PullTest, AgreesWithTheEvaluatorOnRandomModules) {
  int pulled = 0;
  for (uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    pulled += PullsAsItRuns(*RandomModule(seed));
  }
  EXPECT_GT(pulled, 50);  // The others have dynamic sizes.
}

// HLOSCOPE_MODULES names another folder to try, such as a corpus of every op.
TEST(PullTest, AgreesWithTheEvaluatorOnAFolderOfModules) {
  const char* const folder = std::getenv("HLOSCOPE_MODULES");
  int count = 0;
  int pulled = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(folder ? folder : "resources/examples")) {
    if (file.path().extension() != ".hlo") continue;
    SCOPED_TRACE(file.path().string());
    const auto module = ParseModule(Must(ReadFile(file.path()))).module;
    ++count;
    pulled += module != nullptr && Problems(*module).empty() && PullsAsItRuns(*module);
  }
  if (folder != nullptr) std::cout << "pulled " << pulled << " of " << count << " modules\n";
  EXPECT_GT(2 * pulled, count);
}

TEST(PullTest, BuildsNoArrayAndRefusesWhatReadsTooMuch) {
  const auto module = WithReducers(R"(big = f32[100000,100000] iota(), iota_dimension=0
    t = f32[100000,100000] transpose(big), dimensions={1,0}
    all = f32[] reduce(t, z), dimensions={0,1}, to_apply=sum
    ROOT r = (f32[100000,100000], f32[]) tuple(t, all))");
  const FlatModule flat = Must(FlatModule::Of(*module));
  const EvalOptions options;
  Puller puller(flat, nullptr, options);
  EXPECT_EQ(Must(puller.Pull(flat.outputs[0], {9'000'000'123})).GetDouble(0), 123);
  EXPECT_THAT(puller.Pull(flat.outputs[1], {0}), FailsWith("millions"));
}

}  // namespace
}  // namespace hloscope::eval
