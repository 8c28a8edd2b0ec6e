#include <string>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "tests/passes/expect.h"

namespace hloscope {
namespace {

using ::testing::Contains;

// An entry with these parameters and instructions, which ";" separates. The last is the root.
std::string Module(absl::string_view instructions) {
  const std::string reducer =
      absl::StrContains(instructions, "to_apply=sum")
          ? "sum { a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT c = f32[] add(a, b) }\n"
          : "";
  return absl::StrCat(reducer, R"(ENTRY main {
    x = f32[4] parameter(0)
    y = f32[4] parameter(1)
    n = s32[4] parameter(2)
    p = pred[4] parameter(3)
    m = f32[2,3] parameter(4)
    v = f32[] parameter(5)
  )",
                      absl::StrReplaceAll(instructions, {{"; ", "\n"}}), "\n}");
}

void ExpectRule(const std::string& rule, absl::string_view before, absl::string_view after) {
  SCOPED_TRACE(before);
  const PipelineResult result = RunChecked("algsimp", Module(before));
  EXPECT_THAT(result.log.rewrites, Contains(::testing::Field(&Rewrite::rule, rule)));
  EXPECT_EQ(Structure(*result.module), Structure(*ParseVerified(Module(after))));
}

// `before` makes %r, which turns out to be the existing `value`.
void ExpectForward(const std::string& rule, absl::string_view before, absl::string_view value) {
  ExpectRule(rule, absl::StrCat(before, "; out = tuple(r)"),
             absl::StrCat("out = tuple(", value, ")"));
}

// %k, four times the value.
std::string K(absl::string_view type, absl::string_view value) {
  return absl::StrCat("c = ", type, "[] constant(", value, "); k = ", type,
                      "[4] broadcast(c), dimensions={}; ");
}

void ExpectKept(absl::string_view instructions, absl::string_view why) {
  SCOPED_TRACE(instructions);
  ExpectDecline("algsimp", Module(instructions), why);
}

TEST(AlgsimpTest, DropsIdentityElements) {
  ExpectForward("add-zero", K("s32", "0") + "r = add(k, n)", "n");
  ExpectForward("add-zero", K("f32", "-0.0") + "r = add(x, k)", "x");
  ExpectForward("subtract-zero", K("f32", "0") + "r = subtract(x, k)", "x");
  ExpectForward("multiply-by-one", K("f32", "1") + "r = multiply(k, x)", "x");
  ExpectForward("divide-by-one", K("s32", "1") + "r = divide(n, k)", "n");
  ExpectForward("power-of-one", K("f32", "1") + "r = power(x, k)", "x");
  ExpectForward("infinite-bound", K("f32", "-inf") + "r = maximum(k, x)", "x");
  ExpectForward("infinite-bound", K("f32", "inf") + "r = minimum(x, k)", "x");
  ExpectForward("shift-by-zero", K("s32", "0") + "r = shift-left(n, k)", "n");
  ExpectUnchanged("algsimp", Module(K("f32", "0") + "r = subtract(k, x)"));
  ExpectUnchanged("algsimp", Module(K("f32", "-0.0") + "r = subtract(x, k)"));
}

TEST(AlgsimpTest, RewritesArithmetic) {
  ExpectRule("subtract-self", "r = subtract(n, n)", K("s32", "0"));
  ExpectRule("multiply-by-zero", K("s32", "0") + "r = multiply(n, k)", K("s32", "0"));
  ExpectRule("add-negation", "q = negate(x); r = add(q, y)", "r = subtract(y, x)");
  ExpectRule("divide-by-power-of-two", K("f32", "-8") + "r = divide(x, k)",
             K("f32", "-0.125") + "r = multiply(x, k)");
  ExpectRule("power-of-two", K("f32", "2") + "r = power(x, k)", "r = multiply(x, x)");
  ExpectForward("double-negation", "q = negate(n); r = negate(q)", "n");
  ExpectRule("abs-ignores-sign", "q = negate(x); r = abs(q)", "r = abs(x)");
}

TEST(AlgsimpTest, DeclinesWhatFloatsDoNotObey) {
  ExpectKept(K("f32", "0") + "r = add(x, k)", "where %x is -0, %r is +0");
  ExpectKept(K("f32", "0") + "r = multiply(x, k)", "x * 0 is not 0 for floats");
  ExpectKept("r = subtract(x, x)", "x - x is not 0");
  ExpectKept("r = divide(n, n)", "x / x is not always 1");
  ExpectKept(K("f32", "3") + "r = divide(x, k)", "reciprocal is not exact");
  ExpectKept(K("f32", "1.40129846e-45") + "r = divide(x, k)", "reciprocal is not exact");
  ExpectKept("e = exponential(x); r = log(e)", "%e overflows");
  ExpectKept("r = compare(x, x), direction=NE", "test for NaN");
}

TEST(AlgsimpTest, RewritesLogic) {
  ExpectForward("same-operands", "r = maximum(x, x)", "x");
  ExpectForward("bitwise-constant", K("pred", "true") + "r = and(k, p)", "p");
  ExpectForward("bitwise-constant", K("s32", "-1") + "r = and(n, k)", "n");
  ExpectForward("bitwise-constant", K("s32", "0") + "r = xor(n, k)", "n");
  ExpectRule("bitwise-constant", K("pred", "true") + "r = or(p, k)", K("pred", "true"));
  ExpectUnchanged("algsimp", Module(K("s32", "1") + "r = and(n, k)"));
  ExpectUnchanged("algsimp", Module(K("s32", "-1") + "r = xor(n, k)"));
  ExpectForward("double-not", "q = not(p); r = not(q)", "p");
  ExpectRule("compare-self", "r = compare(n, n), direction=GE", K("pred", "true"));
  ExpectRule("compare-self", "r = compare(x, x), direction=LT", K("pred", "false"));
  ExpectForward("select-constant", K("pred", "false") + "r = select(k, x, y)", "y");
  ExpectForward("select-same", "r = select(p, x, x)", "x");
  ExpectRule("select-not", "q = not(p); r = select(q, x, y)", "r = select(p, y, x)");
}

TEST(AlgsimpTest, MergesOnlyConversionsThatLoseNothing) {
  ExpectForward("convert-same-type", "r = f32[4] bitcast-convert(x)", "x");
  ExpectForward("convert-of-convert", "q = f64[4] convert(x); r = f32[4] convert(q)", "x");
  ExpectRule("convert-of-convert", "q = s32[4] convert(p); r = f32[4] convert(q)",
             "r = f32[4] convert(p)");
  ExpectKept("q = s8[4] convert(n); r = s32[4] convert(q)", "s8 cannot hold every s32");
  ExpectKept("q = u64[4] convert(n); r = f64[4] convert(q)", "u64 cannot hold every s32");
  ExpectKept("q = f32[4] convert(n); r = s32[4] convert(q)", "f32 cannot hold every s32");
  ExpectKept("q = f64[4] convert(n); r = s8[4] convert(q)", "saturates");
  ExpectForward("part-of-complex", "z = complex(x, y); r = imag(z)", "y");
  ExpectForward("copy-same-layout", "r = copy(x)", "x");
  ExpectUnchanged("algsimp", Module("r = f32[2,3]{0,1} copy(m)"));
}

TEST(AlgsimpTest, MergesReshapesAndBroadcasts) {
  ExpectForward("reshape-same-shape", "r = f32[4] reshape(x)", "x");
  ExpectRule("reshape-of-reshape", "q = f32[6] reshape(m); r = f32[3,2] reshape(q)",
             "r = f32[3,2] reshape(m)");
  ExpectRule("reshape-of-broadcast",
             "q = f32[6,4] broadcast(x), dimensions={1}; r = f32[2,3,4] reshape(q)",
             "r = f32[2,3,4] broadcast(x), dimensions={2}");
  ExpectUnchanged("algsimp",
                  Module("q = f32[6,4] broadcast(x), dimensions={1}; r = f32[4,6] reshape(q)"));
  ExpectForward("broadcast-same-shape", "r = f32[4] broadcast(x), dimensions={0}", "x");
  ExpectRule("broadcast-is-reshape", "r = f32[4,1] broadcast(x), dimensions={0}",
             "r = f32[4,1] reshape(x)");
  ExpectRule(
      "broadcast-of-broadcast",
      "q = f32[2,4] broadcast(x), dimensions={1}; r = f32[2,3,4] broadcast(q), dimensions={0,2}",
      "r = f32[2,3,4] broadcast(x), dimensions={2}");
  ExpectRule("broadcast-of-reshape",
             "q = f32[1,4] reshape(x); r = f32[1,3,4] broadcast(q), dimensions={0,2}",
             "r = f32[1,3,4] broadcast(x), dimensions={2}");
  ExpectRule("broadcast-of-iota",
             "q = s32[3] iota(), iota_dimension=0; r = s32[2,3] broadcast(q), dimensions={1}",
             "r = s32[2,3] iota(), iota_dimension=1");
  ExpectRule("broadcast-last", "q = f32[4] broadcast(v), dimensions={}; r = s32[4] convert(q)",
             "q = s32[] convert(v); r = s32[4] broadcast(q), dimensions={}");
}

TEST(AlgsimpTest, MergesTransposesAndReverses) {
  ExpectForward("transpose-of-transpose",
                "q = transpose(m), dimensions={1,0}; r = transpose(q), dimensions={1,0}", "m");
  ExpectForward("transpose-same-order", "r = transpose(m), dimensions={0,1}", "m");
  ExpectRule("transpose-of-broadcast",
             "q = f32[2,3,4] broadcast(x), dimensions={2}; r = transpose(q), dimensions={2,0,1}",
             "r = f32[4,2,3] broadcast(x), dimensions={0}");
  ExpectRule("transpose-is-reshape",
             "q = f32[2,1,3] reshape(m); r = transpose(q), dimensions={1,0,2}",
             "r = f32[1,2,3] reshape(m)");
  ExpectForward("reverse-nothing", "r = reverse(m), dimensions={}", "m");
  ExpectRule("reverse-of-reverse",
             "q = reverse(m), dimensions={0,1}; r = reverse(q), dimensions={0}",
             "r = reverse(m), dimensions={1}");
}

TEST(AlgsimpTest, CutsSlicesFromTheirSource) {
  ExpectForward("slice-whole", "r = f32[4] slice(x), slice={[0:4]}", "x");
  ExpectRule("slice-of-slice",
             "q = f32[2] slice(x), slice={[1:4:2]}; r = f32[1] slice(q), slice={[1:2]}",
             "r = f32[1] slice(x), slice={[3:4]}");
  ExpectRule(
      "slice-of-broadcast",
      "q = f32[5,4] broadcast(x), dimensions={1}; r = f32[2,4] slice(q), slice={[1:3], [0:4]}",
      "r = f32[2,4] broadcast(x), dimensions={1}");
  ExpectRule("slice-of-concatenate",
             "q = concatenate(x, y), dimensions={0}; r = f32[2] slice(q), slice={[5:8:2]}",
             "r = f32[2] slice(y), slice={[1:4:2]}");
  ExpectUnchanged(
      "algsimp",
      Module("q = concatenate(x, y), dimensions={0}; r = f32[2] slice(q), slice={[3:5]}"));
  ExpectForward("slice-of-pad", "q = pad(x, v), padding=2_1; r = f32[4] slice(q), slice={[2:6]}",
                "x");
  ExpectUnchanged("algsimp",
                  Module("q = pad(x, v), padding=2_1; r = f32[4] slice(q), slice={[1:5]}"));
  ExpectRule("constant-starts",
             "i = u64[] constant(18446744073709551615); r = f32[3] dynamic-slice(x, i), "
             "dynamic_slice_sizes={3}",
             "r = f32[3] slice(x), slice={[1:4]}");
  ExpectForward("update-whole", "i = s32[] constant(7); r = f32[4] dynamic-update-slice(x, y, i)",
                "y");
}

TEST(AlgsimpTest, MergesPadsUnlessTheFirstCrops) {
  ExpectForward("pad-nothing", "r = pad(x, v), padding=0_0", "x");
  ExpectRule("pad-only-crops", "r = pad(x, v), padding=-1_-2",
             "r = f32[1] slice(x), slice={[1:2]}");
  ExpectRule("pad-of-pad", "q = pad(x, v), padding=1_1_1; r = pad(q, v), padding=-2_3",
             "r = pad(x, v), padding=-1_4_1");
  ExpectKept("q = pad(x, v), padding=-2_1; r = pad(q, v), padding=2_0", "%q crops");
  ExpectKept("q = pad(x, v), padding=1_1; r = pad(q, v), padding=0_0_1", "also pads between");
  ExpectKept(
      "z = f32[] constant(0); w = f32[] constant(-0.0); q = pad(x, z), padding=1_1; r = pad(q, w), "
      "padding=1_1",
      "different values");
}

TEST(AlgsimpTest, SimplifiesConcatenates) {
  ExpectForward("concatenate-one", "r = concatenate(x), dimensions={0}", "x");
  ExpectForward("concatenate-empty",
                "e = f32[0] constant({}); r = concatenate(e, x), dimensions={0}", "x");
  ExpectRule("concatenate-nested",
             "q = concatenate(x, y), dimensions={0}; r = concatenate(q, x), dimensions={0}",
             "r = concatenate(x, y, x), dimensions={0}");
  const std::string halves =
      "a = f32[1] slice(x), slice={[0:1]}; b = f32[3] slice(x), slice={[1:4]}; ";
  ExpectForward("concatenate-slices", halves + "r = concatenate(a, b), dimensions={0}", "x");
  ExpectUnchanged("algsimp", Module(halves + "r = concatenate(b, a), dimensions={0}"));
}

TEST(AlgsimpTest, SimplifiesReducesAndKeepsTheirInitialValues) {
  ExpectRule("reduce-empty",
             "e = f32[0,2] constant({}); r = reduce(e, v), dimensions={0}, to_apply=sum",
             "r = f32[2] broadcast(v), dimensions={}");
  ExpectRule("reduce-one-element",
             "q = f32[1,4] reshape(x); r = reduce(q, v), dimensions={0}, to_apply=sum",
             "q = f32[4] broadcast(v), dimensions={}; r = add(q, x)");
  ExpectRule("reduce-of-reduce",
             "z = f32[] constant(0); q = reduce(m, z), dimensions={0}, to_apply=sum; r = reduce(q, "
             "v), dimensions={0}, to_apply=sum",
             "r = reduce(m, v), dimensions={0,1}, to_apply=sum");
  ExpectKept(
      "q = reduce(m, v), dimensions={0}, to_apply=sum; r = reduce(q, v), dimensions={0}, "
      "to_apply=sum",
      "may not be an identity");
}

TEST(AlgsimpTest, SimplifiesDots) {
  ExpectRule("dot-empty",
             "e = f32[0] constant({}); r = f32[] dot(e, e), lhs_contracting_dims={0}, "
             "rhs_contracting_dims={0}",
             "r = f32[] constant(0)");
  ExpectRule("dot-is-product", "r = f32[4,4] dot(x, y)",
             "a = f32[4,4] broadcast(x), dimensions={0}; b = f32[4,4] broadcast(y), "
             "dimensions={1}; r = multiply(a, b)");
  const std::string w = "w = f32[3,5] parameter(6); ";
  ExpectRule("transpose-of-dot",
             w + "q = f32[2,5] dot(m, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}, "
                 "operand_precision={highest,default}; "
                 "r = transpose(q), dimensions={1,0}",
             w + "r = f32[5,2] dot(w, m), lhs_contracting_dims={0}, rhs_contracting_dims={1}, "
                 "operand_precision={default,highest}");
}

TEST(AlgsimpTest, KeepsControlEdgesAndShardings) {
  ExpectKept("e = exponential(y); q = negate(x), control-predecessors={e}; r = negate(q)",
             "%q has control edges");
  ExpectKept("q = f32[6] reshape(m), sharding={devices=[2]0,1}; r = f32[3,2] reshape(q)",
             "%q has a sharding");
  ExpectRule("add-negation",
             "q = negate(y); r = add(x, q), sharding={replicated}, frontend_attributes={a=\"b\"}",
             "r = subtract(x, y), sharding={replicated}, frontend_attributes={a=\"b\"}");
}

TEST(AlgsimpTest, TreatsLayoutsAsHintsUntilSomethingDependsOnThem) {
  const std::string turned = "q = f32[2,3]{0,1} reshape(m); ";
  ExpectRule("reshape-same-shape", turned + "r = f32[2,3] tanh(q)", "r = f32[2,3] tanh(m)");
  ExpectKept(turned + "r = f32[6]{0} bitcast(q)", "here that matters");
  ExpectDecline("algsimp", "HloModule m, is_scheduled=true\n" + Module("r = copy(x)"),
                "overwritten in place");
}

TEST(AlgsimpTest, LeavesDynamicShapesAndMixedWidths) {
  ExpectUnchanged(
      "algsimp",
      Module("i = s32[] constant(2); d = f32[<=4] set-dimension-size(x, i), dimensions={0}; "
             "r = f32[4] slice(d), slice={[0:4]}"));
  ExpectUnchanged("algsimp", "HloModule m, is_scheduled=true\n" +
                                 Module("q = bf16[4] negate(x); r = f32[4] negate(q)"));
}

}  // namespace
}  // namespace hloscope
