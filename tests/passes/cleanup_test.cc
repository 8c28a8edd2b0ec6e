// dce, cse, tuple-simplifier and zero_sized_hlo_elimination.

#include <absl/strings/str_cat.h>

#include "tests/passes/expect.h"

namespace hloscope {
namespace {

TEST(DceTest, RemovesChainsAndUncalledComputationsButNoParameter) {
  ExpectRewrite("dce", R"(
    inner { ROOT a = f32[] parameter(0) }
    outer { b = f32[] parameter(0)
            ROOT c = f32[] call(b), to_apply=inner }
    ENTRY main {
      x = f32[] parameter(0)
      y = f32[] parameter(1)
      e = f32[] exponential(y)
      dead = f32[] call(e), to_apply=outer
      ROOT r = f32[] negate(x)
    })",
                R"(ENTRY main {
      x = f32[] parameter(0)
      y = f32[] parameter(1)
      ROOT r = f32[] negate(x)
    })");
}

TEST(DceTest, KeepsASideEffectInACallee) {
  ExpectDecline("dce", R"(
    logs { ROOT log = () custom-call(), custom_call_target="log", custom_call_has_side_effect=true }
    ENTRY main {
      unused = () call(), to_apply=logs
      ROOT x = f32[] parameter(0)
    })",
                "has a side effect");
}

TEST(DceTest, KeepsControlEdgesAndAsyncPairs) {
  constexpr char kText[] = R"(ENTRY main {
    x = f32[] parameter(0)
    start = (f32[], f32[], u32[]) copy-start(x)
    done = f32[] copy-done(start)
    first = f32[] exponential(x)
    ROOT r = f32[] negate(x), control-predecessors={first}
  })";
  ExpectDecline("dce", kText, "control edges");
  ExpectDecline("dce", kText, "must be waited for");
}

TEST(CseTest, NeverMergesWithATwinThatIsGone) {
  ExpectRewrite("cse", R"(ENTRY main {
      x = f32[2,3]{1,0} parameter(0)
      a = f32[2,3]{0,1} negate(x)
      b = f32[2,3]{1,0} negate(x)
      c = f32[2,3]{1,0} negate(x)
      s = f32[2,3]{1,0} add(b, c)
      ROOT r = f32[2,3]{1,0} add(a, s)
    })",
                R"(ENTRY main {
      x = f32[2,3]{1,0} parameter(0)
      a = f32[2,3]{0,1} negate(x)
      s = f32[2,3]{1,0} add(a, a)
      ROOT r = f32[2,3]{1,0} add(a, s)
    })");
}

TEST(CseTest, MergesReducesWhoseReducersAreAlike) {
  constexpr char kStart[] = R"(
    add1 { a = f32[] parameter(0)
           b = f32[] parameter(1)
           ROOT c = f32[] add(a, b) }
    max  { a = f32[] parameter(0)
           b = f32[] parameter(1)
           ROOT c = f32[] maximum(a, b) })";
  ExpectRewrite("cse", absl::StrCat(kStart, R"(
    add2 { d = f32[] parameter(0)
           e = f32[] parameter(1)
           ROOT f = f32[] add(d, e) }
    ENTRY main {
      x = f32[4] parameter(0)
      zero = f32[] constant(0)
      zero2 = f32[] constant(0)
      r1 = f32[] reduce(x, zero), dimensions={0}, to_apply=add1
      r2 = f32[] reduce(x, zero2), dimensions={0}, to_apply=add2
      r3 = f32[] reduce(x, zero2), dimensions={0}, to_apply=max
      ROOT out = tuple(r1, r2, r3)
    })"),
                absl::StrCat(kStart, R"(
    ENTRY main {
      x = f32[4] parameter(0)
      zero = f32[] constant(0)
      r1 = f32[] reduce(x, zero), dimensions={0}, to_apply=add1
      r3 = f32[] reduce(x, zero), dimensions={0}, to_apply=max
      ROOT out = tuple(r1, r1, r3)
    })"));
}

TEST(CseTest, TellsNearTwinsApart) {
  ExpectUnchanged("cse", R"(ENTRY main {
    a = f32[3,3] parameter(0)
    b = f32[3,3] parameter(1)
    ab = f32[3,3] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    abt = f32[3,3] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    careful = f32[3,3] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}, operand_precision={highest,highest}
    forward = f32[3,3] subtract(a, b)
    backward = f32[3,3] subtract(b, a)
    plus = f32[] constant(0)
    minus = f32[] constant(-0.0)
    integer = s32[] constant(0)
    ROOT out = tuple(ab, abt, careful, forward, backward, plus, minus, integer)
  })");
}

TEST(CseTest, DeclinesTwinsThatOnlyLookAlike) {
  constexpr char kText[] = R"(ENTRY main {
    w1 = f32[20] constant({...})
    w2 = f32[20] constant({...})
    low = f32[] constant(0)
    high = f32[] constant(1)
    r1 = f32[4] rng(low, high), distribution=rng_uniform
    r2 = f32[4] rng(low, high), distribution=rng_uniform
    n1 = f32[4] negate(r1), sharding={replicated}
    n2 = f32[4] negate(r1), sharding={devices=[2]0,1}
    ROOT out = tuple(w1, w2, r2, n1, n2)
  })";
  ExpectDecline("cse", kText, "left out of the file");
  ExpectDecline("cse", kText, "side effect of its own");
  ExpectDecline("cse", kText, "shardings");
}

TEST(CseTest, FindsATwinBeyondTheFirstLookAlike) {
  const PipelineResult result = RunChecked("cse", R"(ENTRY main {
    x = f32[4] parameter(0)
    a = f32[4] negate(x)
    b = f32[4] negate(x), sharding={replicated}
    c = f32[4] negate(x), sharding={replicated}
    ROOT out = tuple(a, b, c)
  })");
  EXPECT_EQ(result.module->entry()->root()->operand(2)->name(), "b");
}

TEST(TupleSimplifierTest, LooksThroughNestedTuplesAndUndoesRepacking) {
  ExpectRewrite("tuple-simplifier", R"(ENTRY main {
    t = (f32[], s32[]) parameter(0)
    a = f32[] get-tuple-element(t), index=0
    b = s32[] get-tuple-element(t), index=1
    inner = tuple(b, a)
    outer = tuple(inner)
    again = get-tuple-element(outer), index=0
    a2 = f32[] get-tuple-element(again), index=1
    ROOT same = tuple(a2, b)
  })",
                "ENTRY main { ROOT t = (f32[], s32[]) parameter(0) }");
}

TEST(TupleSimplifierTest, KeepsATupleThatSwapsOrIsShorter) {
  ExpectDecline("tuple-simplifier", R"(ENTRY main {
    t = (f32[], f32[]) parameter(0)
    a = f32[] get-tuple-element(t), index=0
    b = f32[] get-tuple-element(t), index=1
    swapped = tuple(b, a)
    shorter = tuple(a)
    ROOT out = tuple(swapped, shorter)
  })",
                "element 1 of %t at position 0");
}

TEST(TupleSimplifierTest, LeavesNoParameterOfAFusionUnused) {
  ExpectUnchanged("tuple-simplifier", R"(
    fused { a = f32[] parameter(0)
            b = f32[] parameter(1)
            t = tuple(a, b)
            ROOT g = f32[] get-tuple-element(t), index=0 }
    ENTRY main {
      x = f32[] parameter(0)
      ROOT f = f32[] fusion(x, x), kind=kLoop, calls=fused
    })");
}

TEST(ZeroSizedTest, ReplacesEmptyResultsOnceAndKeepsTheSignature) {
  constexpr char kAfter[] = R"(ENTRY main {
    x = f32[0,3] parameter(0)
    ROOT empty = f32[3,0] constant({ {}, {}, {} })
  })";
  ExpectRewrite("zero_sized_hlo_elimination", R"(ENTRY main {
    x = f32[0,3] parameter(0)
    ROOT t = f32[3,0] transpose(x), dimensions={1,0}
  })",
                kAfter);
  ExpectUnchanged("zero_sized_hlo_elimination", kAfter);
}

TEST(ZeroSizedTest, DeclinesSideEffectsAndConstantsThatWouldBeLong) {
  constexpr char kText[] = R"(ENTRY main {
    x = f32[1000000000,0] parameter(0)
    ROOT c = f32[0] custom-call(x), custom_call_target="f", custom_call_has_side_effect=true
  })";
  ExpectDecline("zero_sized_hlo_elimination", kText, "does more than give them");
  ExpectDecline("zero_sized_hlo_elimination", kText, "empty rows");
}

}  // namespace
}  // namespace hloscope
