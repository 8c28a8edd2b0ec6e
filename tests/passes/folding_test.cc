// constant_folding, transpose-folding, reshape-mover and dot_decomposer.

#include "core/passes/examples.h"
#include "tests/passes/expect.h"

namespace hloscope {
namespace {

TEST(ConstantFoldingTest, FoldsChainsAndWritesARepeatedValueAsABroadcast) {
  ExpectRewrite("constant_folding", R"(ENTRY main {
    count = s32[3] iota(), iota_dimension=0
    two = s32[] constant(2)
    twos = s32[3] broadcast(two), dimensions={}
    even = s32[3] multiply(count, twos)
    odd = s32[3] not(even)
    all = s32[3] or(even, odd)
    ROOT out = tuple(even, all)
  })",
                R"(ENTRY main {
    even = s32[3] constant({0, 2, 4})
    each = s32[] constant(-1)
    all = s32[3] broadcast(each), dimensions={}
    ROOT out = tuple(even, all)
  })");
}

TEST(ConstantFoldingTest, FoldsATupleResult) {
  ExpectRewrite("constant_folding", R"(ENTRY main {
    c = f32[3] constant({1, 5, 3})
    ROOT top = (f32[2], s32[2]) topk(c), k=2, largest=true
  })",
                R"(ENTRY main {
    values = f32[2] constant({5, 3})
    places = s32[2] constant({1, 2})
    ROOT top = tuple(values, places)
  })");
}

TEST(ConstantFoldingTest, DeclinesWhatIsUnknownRandomOrLarge) {
  constexpr char kText[] = R"(ENTRY main {
    weights = f32[20] constant({...})
    negated = f32[20] negate(weights)
    zero = f32[] constant(0)
    one = f32[] constant(1)
    noise = f32[4] rng(zero, one), distribution=rng_uniform
    ones = f32[100000] broadcast(one), dimensions={}
    part = f32[2] slice(ones), slice={[0:2]}
    pair = f32[2] constant({1, 2})
    padded = f32[5002] pad(pair, zero), padding=0_5000
    ROOT out = tuple(negated, noise, part, padded)
  })";
  ExpectDecline("constant_folding", kText, "%weights, which %negated reads, was left out");
  ExpectDecline("constant_folding", kText, "%noise has a side effect");
  ExpectDecline("constant_folding", kText, "over the limit of 256 KiB");
  ExpectDecline("constant_folding", kText, "As a constant %padded would take");
}

TEST(TransposeFoldingTest, KeepsTheGroupCountAndThePrecision) {
  ExpectRewrite("transpose-folding", R"(ENTRY main {
    x = f32[1,4,6] parameter(0)
    k = f32[4,3,1] parameter(1)
    xt = f32[1,6,4] transpose(x), dimensions={0,2,1}
    kt = f32[3,1,4] transpose(k), dimensions={1,2,0}
    ROOT c = f32[1,4,4] convolution(xt, kt), window={size=3}, dim_labels=b0f_0io->b0f, feature_group_count=4, operand_precision={highest,high}
  })",
                R"(ENTRY main {
    x = f32[1,4,6] parameter(0)
    k = f32[4,3,1] parameter(1)
    ROOT c = f32[1,4,4] convolution(x, k), window={size=3}, dim_labels=bf0_o0i->b0f, feature_group_count=4, operand_precision={highest,high}
  })");
}

TEST(TransposeFoldingTest, RenumbersBatchAndContractingDimensions) {
  ExpectRewrite("transpose-folding", R"(ENTRY main {
    x = f32[4,2,3] parameter(0)
    t = f32[2,3,4] transpose(x), dimensions={1,2,0}
    ROOT d = f32[2,3,3] dot(t, t), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={2}
  })",
                R"(ENTRY main {
    x = f32[4,2,3] parameter(0)
    ROOT d = f32[2,3,3] dot(x, x), lhs_batch_dims={1}, lhs_contracting_dims={0}, rhs_batch_dims={1}, rhs_contracting_dims={0}
  })");
}

TEST(TransposeFoldingTest, DeclinesToReorderFreeDimensionsEvenOfEqualSize) {
  ExpectDecline("transpose-folding", R"(ENTRY main {
    x = f32[3,3,4] parameter(0)
    w = f32[4] parameter(1)
    t = f32[3,3,4] transpose(x), dimensions={1,0,2}
    ROOT d = f32[3,3] dot(t, w), lhs_contracting_dims={2}, rhs_contracting_dims={0}
  })",
                "reorders the free dimensions");
}

TEST(ReshapeMoverTest, SinksATransposeAndRemakesARepeatedScalar) {
  ExpectRewrite("reshape-mover", R"(ENTRY main {
    x = f32[2,3] parameter(0)
    v = f32[] parameter(1)
    t = f32[3,2] transpose(x), dimensions={1,0}
    vs = f32[3,2] broadcast(v), dimensions={}
    ROOT less = pred[3,2] compare(vs, t), direction=LT
  })",
                R"(ENTRY main {
    x = f32[2,3] parameter(0)
    v = f32[] parameter(1)
    vs = f32[2,3] broadcast(v), dimensions={}
    less = pred[2,3] compare(vs, x), direction=LT
    ROOT t = pred[3,2] transpose(less), dimensions={1,0}
  })");
}

TEST(ReshapeMoverTest, SinksReshapesThatMeetAsOne) {
  ExpectRewrite("reshape-mover", R"(ENTRY main {
    x = f32[6] parameter(0)
    a = f32[2,3] reshape(x)
    b = f32[2,3] tanh(a)
    c = f32[3,2] reshape(b)
    ROOT d = f32[3,2] negate(c)
  })",
                R"(ENTRY main {
    x = f32[6] parameter(0)
    b = f32[6] tanh(x)
    d = f32[6] negate(b)
    ROOT c = f32[3,2] reshape(d)
  })");
}

TEST(ReshapeMoverTest, DeclinesUnlikeSharedOrShardedOperands) {
  constexpr char kText[] = R"(ENTRY main {
    x = f32[2,2,2] parameter(0)
    a = f32[2,2,2] transpose(x), dimensions={1,0,2}
    b = f32[2,2,2] transpose(x), dimensions={2,1,0}
    unlike = f32[2,2,2] add(a, b)
    flat = f32[8] reshape(x)
    shared = f32[8] negate(flat)
    c = f32[2,2,2] transpose(x), dimensions={1,0,2}
    sharded = f32[2,2,2] negate(c), sharding={devices=[2,1,1]0,1}
    ROOT out = tuple(unlike, flat, shared, sharded)
  })";
  ExpectDecline("reshape-mover", kText, "not rearranged as %a is");
  ExpectDecline("reshape-mover", kText, "%flat is needed by more than %shared");
  ExpectDecline("reshape-mover", kText, "%sharded has a sharding");
}

TEST(DotDecomposerTest, MakesAMatrixProductWithTheSamePrecisionAndResultType) {
  constexpr char kAfter[] = R"(ENTRY main {
    x = s8[4,2,3,5] parameter(0)
    w = s8[2,4] parameter(1)
    t = s8[2,3,5,4] transpose(x), dimensions={1,2,3,0}
    m = s8[2,15,4] reshape(t)
    d = s32[2,15] dot(m, w), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={1}, operand_precision={high,highest}
    ROOT r = s32[2,3,5] reshape(d)
  })";
  ExpectRewrite("dot_decomposer", R"(ENTRY main {
    x = s8[4,2,3,5] parameter(0)
    w = s8[2,4] parameter(1)
    ROOT d = s32[2,3,5] dot(x, w), lhs_batch_dims={1}, lhs_contracting_dims={0}, rhs_batch_dims={0}, rhs_contracting_dims={1}, operand_precision={high,highest}
  })",
                kAfter);
  ExpectUnchanged("dot_decomposer", kAfter);
}

TEST(SimplificationTest, ReachesAFixedPointAndNamesThePassOfEachRewrite) {
  const PipelineResult result = RunChecked("simplification", FindExample("fixed_point")->text);
  EXPECT_EQ(result.module->instruction_count(), 1);
  EXPECT_EQ(result.log.rewrites.front().pass, "constant_folding");
  EXPECT_TRUE(RunChecked("simplification", *result.module).log.rewrites.empty());
}

}  // namespace
}  // namespace hloscope
