#include <absl/strings/str_replace.h>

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
  last = subtract(bounded, shared)  wide = c64[7,301,130] convert(last)
  z = f32[] constant(0)  narrow = f32[7,301,130] convert(shared)
  total = reduce(narrow, z), dimensions={2}, to_apply=add_f32
  turned = transpose(wide), dimensions={2,0,1}
  r = tuple(turned, total))";

TEST(ChainsTest, GiveTheBitsOfTheirOpsOneByOneOnAnyNumberOfThreads) {
  for (const char* type : {"f32", "bf16", "f64"}) {
    const auto module = ModuleOf(absl::StrReplaceAll(kChains, {{"T[", type + std::string("[")}}));
    EXPECT_TRUE(ResultOnAnyThreads(*module) == RunOpByOp(*module, Must(SeededArguments(*module))));
  }
}

TEST(ChainsTest, ReadEveryKindOfBroadcast) {
  for (const auto& [sizes, dimensions] : {std::pair("3", "3"),
                                          {"13", "2"},
                                          {"7,3", "1,3"},
                                          {"3,13", "3,2"},
                                          {"5,13", "0,2"},
                                          {"5,13,3", "0,2,3"},
                                          {"5", "0"}}) {
    const auto module = ModuleOf(absl::StrReplaceAll(R"(
      x = s16[S] parameter(0)  b = s16[5,7,13,3] broadcast(x), dimensions={D}  r = negate(b))",
                                                     {{"S", sizes}, {"D", dimensions}}));
    EXPECT_TRUE(ResultOnAnyThreads(*module) == RunOpByOp(*module, Must(SeededArguments(*module))))
        << sizes;
  }
}

TEST(ChainsTest, FeedAReduceWithTheSameBitsOnEverySetOfDimensions) {
  for (const char* dimensions : {"", "0", "1", "2", "0,1", "0,2", "1,2", "0,1,2"}) {
    for (const char* type : {"f64", "bf16"}) {
      const auto fill = [&](absl::string_view text) {
        return absl::StrReplaceAll(text, {{"T", type}, {"D", dimensions}});
      };
      const auto module =
          ModuleOf(fill(R"(
        x = T[35,1100,3] parameter(0)  ends = T[35,3] parameter(1)  k = T[] constant(2)
        b = T[35,1100,3] broadcast(ends), dimensions={0,2}
        d = subtract(x, b)  e = exponential(d)  term = multiply(e, d)
        r = reduce(term, k), dimensions={D}, to_apply=sum)"),
                   fill("sum { a = T[] parameter(0) b = T[] parameter(1) c = add(a, b) }"));
      EXPECT_TRUE(ResultOnAnyThreads(*module) == RunOpByOp(*module, Must(SeededArguments(*module))))
          << type << " " << dimensions;
    }
  }
}

TEST(ChainsTest, BuildNeitherBroadcastsNorIntermediates) {
  const auto module = ModuleOf(R"(x = f32[1000] parameter(0)
    a = f32[1000,1000] broadcast(x), dimensions={0}  b = f32[1000,1000] broadcast(x), dimensions={1}
    s = add(a, b)  r = compare(s, a), direction=LT)");
  EXPECT_TRUE(EstimateWork(*module, {.max_live_bytes = 1'100'000}).ok());
  const auto reduced = ModuleOf(R"(x = f32[1000] parameter(0)  zero = f32[] constant(0)
    a = f32[1000,1000] broadcast(x), dimensions={0}  n = negate(a)  e = exponential(n)
    s = multiply(n, e)  r = reduce(s, zero), dimensions={0}, to_apply=add_f32)");
  EXPECT_TRUE(EstimateWork(*reduced, {.max_live_bytes = 10'000}).ok());
}

}  // namespace
}  // namespace hloscope
