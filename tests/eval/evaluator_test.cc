#include "core/eval/evaluator.h"

#include <chrono>
#include <thread>

#include <absl/strings/str_cat.h>

#include "core/eval/array_view.h"
#include "core/eval/inputs.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

constexpr char kFillLoop[] = R"(
  put {
    all = s32[4] parameter(0)  i = s32[] parameter(1)  one = s32[1] reshape(i)
    ROOT r = s32[4] dynamic-update-slice(all, one, i)
  }
  more {
    s = (s32[], s32[4]) parameter(0)  i = get-tuple-element(s), index=0  n = s32[] constant(4)
    ROOT r = compare(i, n), direction=LT
  }
  step {
    s = (s32[], s32[4]) parameter(0)  i = get-tuple-element(s), index=0
    all = get-tuple-element(s), index=1  filled = call(all, i), to_apply=put
    one = s32[] constant(1)  next = add(i, one)  ROOT r = tuple(next, filled)
  })";
constexpr char kFillEntry[] = R"(
  x = s32[4] parameter(0)  zero = s32[] constant(0)  start = tuple(zero, x)
  loop = while(start), condition=more, body=step
  ROOT r = get-tuple-element(loop), index=1)";

TEST(EvaluatorTest, UpdatesInPlaceThroughLoopsTuplesAndCalls) {
  const auto module = ModuleOf(kFillEntry, kFillLoop);
  std::vector<Literal> arguments = {Literal::Zeros(ShapeOf("s32[4]"))};
  const std::byte* memory = arguments[0].bytes().data();
  const Literal result = Must(Evaluate(*module, std::move(arguments)));
  EXPECT_EQ(Flat(result), "0 1 2 3");
  EXPECT_EQ(result.bytes().data(), memory);
}

TEST(EvaluatorTest, LeavesSharedArgumentsAndConstantsAlone) {
  const Literal argument = Literal::Zeros(ShapeOf("s32[4]"));
  Must(Evaluate(*ModuleOf(kFillEntry, kFillLoop), {argument}));
  EXPECT_EQ(Flat(argument), "0 0 0 0");
  const auto module = ModuleOf("c = s32[2] constant({1, 2}) r = negate(c)");
  Must(Evaluate(*module, {}));
  EXPECT_EQ(Flat(Must(Evaluate(*module, {}))), "-1 -2");
}

TEST(EvaluatorTest, StopsALoopAtTheLimit) {
  EXPECT_EQ(ResultOf(kFillEntry, kFillLoop, {.max_loop_trips = 4}), "0 1 2 3");
  EXPECT_EQ(ResultOf(kFillEntry, kFillLoop, {.max_loop_trips = 3}),
            "%loop has not ended after the limit of 3 trips");
}

TEST(EvaluatorTest, AnIndexOutOfRangeChoosesTheLastBranch) {
  const auto choose = [](absl::string_view choice) {
    return ResultOf(
        absl::StrCat("x = s32[] constant(5) i = ", choice,
                     " r = s32[] conditional(i, x, x), branch_computations={minus, same}"),
        "minus { a = s32[] parameter(0) b = negate(a) } same { a = s32[] parameter(0) }");
  };
  EXPECT_EQ(choose("s32[] constant(0)"), "-5");
  EXPECT_EQ(choose("s32[] constant(-1)"), "5");
  EXPECT_EQ(choose("s32[] constant(7)"), "5");
}

TEST(EvaluatorTest, ScansBackwards) {
  EXPECT_EQ(
      ResultOf(R"(
    x = s32[3] constant({1, 10, 100})  zero = s32[] constant(0)
    r = (s32[3], s32[]) scan(x, zero), dimensions={0}, num_carries=1, is_reverse=true, to_apply=f)",
               "f { a = s32[] parameter(0) c = s32[] parameter(1) s = add(a, c) t = tuple(s, s) }"),
      "111 110 100 | 111");
}

TEST(EvaluatorTest, PassesValuesThroughWrappersAndLoneCollectives) {
  EXPECT_EQ(ResultOf(R"(
    x = f32[2] constant({1, 2})
    start = ((f32[2]), f32[2], s32[]) async-start(x), calls=minus
    done = f32[2] async-done(start)
    copying = (f32[2], f32[2], u32[]) copy-start(done)  copied = f32[2] copy-done(copying)
    marked = f32[2] custom-call(copied), custom_call_target="Sharding"
    sum = f32[2] all-reduce(marked), replica_groups={{0}}, to_apply=add_f32
    token = token[] after-all()  after = f32[2] add-dependency(sum, token)  kept = opt-barrier(after)
    unsent = f32[2] collective-permute(x), source_target_pairs={}
    id = u32[] replica-id()  r = tuple(kept, unsent, id))",
                     "minus { a = f32[2] parameter(0) b = negate(a) }"),
            "-1 -2 | 0 0 | 0");
}

TEST(EvaluatorTest, PassesOverACallbackOnlyIfItGivesNoArray) {
  const auto with_callback = [](absl::string_view shape) {
    return ResultOf(absl::StrCat("x = f32[] constant(2) print = ", shape, R"( custom-call(x),
      custom_call_target="xla_ffi_python_cpu_callback", custom_call_has_side_effect=true
      r = negate(x))"));
  };
  EXPECT_EQ(with_callback("()"), "-2");
  EXPECT_EQ(with_callback("(token[])"), "-2");
  EXPECT_THAT(with_callback("(token[], f32[])"), HasSubstr("is not in the module"));
}

TEST(EvaluatorTest, ALoneRaggedAllToAllCopiesItsParts) {
  EXPECT_EQ(ResultOf(R"(
    x = s32[3] constant({1, 2, 3})  y = s32[4] constant({0, 0, 0, 0})
    from = s32[1] constant({1})  size = s32[1] constant({2})
    r = s32[4] ragged-all-to-all(x, y, from, size, size, size), replica_groups={{0}})"),
            "0 0 2 3");
}

TEST(EvaluatorTest, MixesFloatWidthsInAFusion) {
  EXPECT_EQ(ResultOf(R"(
    x = bf16[2] constant({1, 2})  y = f32[2] constant({0.25, 0.5})
    r = f32[4] fusion(x, y), kind=kLoop, calls=mixed)",
                     R"(mixed {
    a = bf16[2] parameter(0)  b = f32[2] parameter(1)  sum = f32[2] add(a, b)
    ROOT both = f32[4] concatenate(a, sum), dimensions={0} })"),
            "1 2 1.25 2.5");
}

TEST(EvaluatorTest, RefusesWhatItCannotRunByName) {
  EXPECT_EQ(ResultOf(R"(r = f32[] custom-call(), custom_call_target="cudnn")"),
            R"(cannot evaluate %r: the code of custom call "cudnn" is not in the module)");
  EXPECT_THAT(ResultOf("w = f32[40] constant({...})"), HasSubstr("%w: its value was left out"));
  EXPECT_THAT(ResultOf("x = f32[?] parameter(0)"), HasSubstr("%x: f32[?] has no bound"));
  EXPECT_THAT(ResultOf("x = f32[] parameter(0) r = f32[] all-reduce(x), replica_groups={{0,1}}, "
                       "to_apply=add_f32"),
              HasSubstr("%r: this all-reduce needs other devices"));
  EXPECT_THAT(
      ResultOf(
          R"(x = f32[2] parameter(0) r = (f32[3], s32[3]) custom-call(x), custom_call_target="TopK")"),
      HasSubstr("cannot make (f32[3], s32[3])"));
}

TEST(EvaluatorTest, RefusesByTheValuesThatAreLiveAtOnce) {
  constexpr char kChain[] = R"(
    a = f32[256] parameter(0)  b = negate(a)  c = negate(b)  d = negate(c)  e = negate(d)
    r = f32[0] slice(e), slice={[0:0]})";
  EXPECT_EQ(ResultOf(kChain, "", {.max_live_bytes = 2048}), "");
  EXPECT_EQ(ResultOf(kChain, "", {.max_live_bytes = 1024}),
            "evaluation needs 2 KiB of live values at %e, over the limit of 1 KiB");
  EXPECT_THAT(ResultOf("x = f32[1000000,1000000] parameter(0)"),
              HasSubstr("over the limit of 4 GiB"));
}

TEST(EvaluatorTest, RefusesArgumentsThatDoNotFit) {
  const auto module = ModuleOf("x = f32[2] parameter(0)");
  EXPECT_THAT(Evaluate(*module, {}), FailsWith("expected 1 argument, but got 0"));
  EXPECT_THAT(Evaluate(*module, {Literal::Zeros(ShapeOf("f32[3]"))}),
              FailsWith("%x is f32[2], but its value is f32[3]"));
}

TEST(EvaluatorTest, CanBeCancelledInsideAKernel) {
  // A million million additions, which would outlast any test.
  const auto module = ModuleOf(R"(
    x = f32[1000000] iota(), iota_dimension=0  zero = f32[] constant(0)
    r = reduce-window(x, zero), window={size=1000000 pad=999999_0}, to_apply=add_f32)");
  const EvalOptions options;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    options.cancellation.Cancel();
  });
  EXPECT_TRUE(absl::IsCancelled(Evaluate(*module, {}, options).status()));
}

TEST(EvaluatorTest, EvaluatesOneInstructionToItsDeclaredShape) {
  const auto module =
      ModuleOf("x = s32[2,2] parameter(0) r = s32[2,2]{0,1} transpose(x), dimensions={1,0}");
  const Literal result = Must(EvaluateInstruction(
      *module->entry()->root(), {Literal::FromIntegers(ShapeOf("s32[2,2]"), {1, 2, 3, 4})}));
  EXPECT_EQ(Flat(result), "1 3 2 4");
  EXPECT_EQ(result.shape(), ShapeOf("s32[2,2]{0,1}"));
}

TEST(RandomTest, DrawsFollowTheSeedAndStayInRange) {
  const auto module = ModuleOf(R"(
    low = bf16[] constant(1)  high = bf16[] constant(2)
    a = bf16[2000] rng(low, high), distribution=rng_uniform
    b = bf16[2000] rng(low, high), distribution=rng_uniform
    c = bf16[2000] rng(high, low), distribution=rng_normal  r = tuple(a, b, c))");
  const Literal draws = Must(Evaluate(*module, {}));
  EXPECT_TRUE(draws == Must(Evaluate(*module, {})));
  EXPECT_FALSE(draws == Must(Evaluate(*module, {}, {.seed = 1})));
  EXPECT_FALSE(draws.elements()[0] == draws.elements()[1]);
  EXPECT_EQ(StatisticsOf(draws.elements()[0]).min, 1);
  EXPECT_LT(StatisticsOf(draws.elements()[0]).max, 2);
  EXPECT_NEAR(StatisticsOf(draws.elements()[2]).mean, 2, 0.1);
}

TEST(RandomTest, BitsAreAFunctionOfTheState) {
  EXPECT_EQ(ResultOf(R"(
    state = u64[2] constant({1, 2})
    a = (u64[2], u32[2]) rng-bit-generator(state), algorithm=rng_three_fry
    again = (u64[2], u32[2]) rng-bit-generator(state), algorithm=rng_three_fry
    next = get-tuple-element(a), index=0
    later = (u64[2], u32[2]) rng-bit-generator(next), algorithm=rng_three_fry
    x = get-tuple-element(a), index=1  y = get-tuple-element(again), index=1
    z = get-tuple-element(later), index=1
    same = compare(x, y), direction=EQ  moved = compare(x, z), direction=NE  r = tuple(same, moved))"),
            "true true | true true");
}

TEST(InputsTest, SuitTheirUseThroughCallsAndTuples) {
  const auto module = ModuleOf(R"(
    table = f32[5] parameter(0)  pair = (s32[200], f32[200]) parameter(1)  free = s32[200] parameter(2)
    ids = get-tuple-element(pair), index=0  x = get-tuple-element(pair), index=1
    rows = call(table, ids), to_apply=take  root = sqrt(x)  r = tuple(rows, root, free))",
                               R"(take {
    t = f32[5] parameter(0)  i = s32[200] parameter(1)  column = s32[200,1] reshape(i)
    ROOT g = gather(t, column), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0},
        index_vector_dim=1, slice_sizes={1} })");
  const std::vector<Literal> arguments = Must(SeededArguments(*module));
  EXPECT_EQ(StatisticsOf(arguments[1].elements()[0]).min, 0);
  EXPECT_EQ(StatisticsOf(arguments[1].elements()[0]).max, 4);
  EXPECT_GT(StatisticsOf(arguments[1].elements()[1]).min, 0);
  EXPECT_LT(StatisticsOf(arguments[2]).min, 0);
}

TEST(InputsTest, LetLoopsRunAndEnd) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const std::string count = ResultOf(R"(
      from = s32[] parameter(0)  to = s32[] parameter(1)  by = s32[] parameter(2)
      start = tuple(from, to, by)  loop = while(start), condition=more, body=step
      r = get-tuple-element(loop), index=0)",
                                       R"(
      more {
        s = (s32[], s32[], s32[]) parameter(0)  i = get-tuple-element(s), index=0
        n = get-tuple-element(s), index=1  ROOT r = compare(i, n), direction=NE }
      step {
        s = (s32[], s32[], s32[]) parameter(0)  i = get-tuple-element(s), index=0
        n = get-tuple-element(s), index=1  by = get-tuple-element(s), index=2
        next = add(i, by)  ROOT r = tuple(next, n, by) })",
                                       {.max_loop_trips = 20, .seed = seed});
    EXPECT_THAT(count, ::testing::MatchesRegex("[3-8]"));
  }
}

TEST(InputsTest, MakeMatricesThatCanBeFactored) {
  EXPECT_THAT(ResultOf("a = f32[2,6,6] parameter(0) r = cholesky(a), lower=true"),
              Not(HasSubstr("nan")));
}

}  // namespace
}  // namespace hloscope
