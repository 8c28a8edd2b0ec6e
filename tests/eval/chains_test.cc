#include <absl/strings/str_replace.h>

#include "core/base/parallel.h"
#include "core/eval/engine/interpreter.h"
#include "core/eval/inputs.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

// An observer has every value built, one op at a time.
Literal RunOpByOp(const HloModule& module, const std::vector<Literal>& arguments) {
  struct Idle final : eval::Observer {
    Next After(const Event&) override { return Next::kGoOn; }
  } idle;
  const EvalOptions options;
  return Must(eval::Interpreter(options, &idle).Run(module, arguments));
}

constexpr char kChains[] = R"(
  x = T[7,301,130] parameter(0)  row = T[130] parameter(1)  plane = T[301,7] parameter(2)
  k = T[] constant(0.5)  half = T[7,301,130] broadcast(k), dimensions={}
  rows = T[7,301,130] broadcast(row), dimensions={2}
  planes = T[7,301,130] broadcast(plane), dimensions={1,0}
  square = multiply(x, x)  sum = add(square, rows)  shared = tanh(sum)
  less = compare(shared, planes), direction=LT
  chosen = select(less, half, planes)  bounded = clamp(k, chosen, rows)
  last = subtract(bounded, shared)  wide = f64[7,301,130] convert(last)
  z = f32[] constant(0)  narrow = f32[7,301,130] convert(shared)
  total = reduce(narrow, z), dimensions={2}, to_apply=add_f32
  turned = transpose(wide), dimensions={2,0,1}
  r = tuple(turned, total))";

TEST(ChainsTest, GiveTheBitsOfTheirOpsOneByOneOnAnyNumberOfThreads) {
  for (const char* type : {"f32", "bf16"}) {
    const auto module = ModuleOf(absl::StrReplaceAll(kChains, {{"T[", type + std::string("[")}}));
    const std::vector<Literal> arguments = Must(SeededArguments(*module));
    const Literal merged = Must(Evaluate(*module, arguments));
    // Inside parallel work, kernels stay on one thread.
    ParallelFor(2, [&](int64_t i) {
      EXPECT_TRUE(merged ==
                  (i == 0 ? RunOpByOp(*module, arguments) : Must(Evaluate(*module, arguments))));
    });
  }
}

TEST(ChainsTest, BuildNeitherBroadcastsNorIntermediates) {
  const auto module = ModuleOf(R"(x = f32[1000] parameter(0)
    a = f32[1000,1000] broadcast(x), dimensions={0}  b = f32[1000,1000] broadcast(x), dimensions={1}
    s = add(a, b)  r = compare(s, a), direction=LT)");
  EXPECT_TRUE(EstimateWork(*module, {.max_live_bytes = 1'100'000}).ok());
}

}  // namespace
}  // namespace hloscope
