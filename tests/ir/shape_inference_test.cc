#include "core/ir/inference/shape_inference.h"

#include <limits>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "core/ir/verifier/problem_list.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

constexpr absl::string_view kHelpers = R"(HloModule m
sum { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
less { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = pred[] compare(a, b), direction=LT }
same { ROOT a = f32[4] parameter(0) }
go { a = f32[4] parameter(0) ROOT c = pred[] constant(true) }
step { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = (f32[], f32[]) tuple(a, b) }
)";

// What inference says of `instruction`, whose operands a, b, c... have the shapes in `operands`.
std::string Infer(absl::string_view operands, absl::string_view instruction) {
  std::string text = absl::StrCat(kHelpers, "ENTRY main {\n");
  char name = 'a';
  for (const absl::string_view shape : absl::StrSplit(operands, ' ', absl::SkipEmpty())) {
    absl::StrAppendFormat(&text, "%c = %s parameter(%d)\n", name, shape, name - 'a');
    ++name;
  }
  const auto module = Parse(absl::StrCat(text, "ROOT r = ", instruction, "\n}"));
  const absl::StatusOr<Shape> shape = InferShape(OpShapes::Of(*module->entry()->root()));
  return shape.ok() ? shape->ToString() : absl::StrCat("error: ", shape.status().message());
}

struct Case {
  const char* operands;
  const char* instruction;
  const char* expected;
};

// Most are declared as f32[], which shows that the declared shape is not merely echoed.
// clang-format off
constexpr Case kValid[] = {
    {"c64[3]", "f32[] abs(a)", "f32[3]"},
    {"f64[3] f64[3]", "f32[] complex(a, b)", "c128[3]"},
    {"f32[2,3]{0,1} f32[2,3]{0,1}", "f32[] compare(a, b), direction=LT", "pred[2,3]{0,1}"},
    {"f32[<=4] f32[4]", "f32[] add(b, a)", "f32[<=4]"},
    {"f32[?,3] f32[2,?]", "f32[] add(a, b)", "f32[2,3]"},
    {"pred[] s8[3]", "f32[] select(a, b, b)", "s8[3]"},
    {"f32[] f32[3]", "f32[] clamp(a, b, a)", "f32[3]"},
    {"f32[<=3]", "s8[] convert(a)", "s8[<=3]"},
    {"f32[3]", "u8[] bitcast-convert(a)", "u8[3,4]"},
    {"u8[3,4]", "f32[] bitcast-convert(a)", "f32[3]"},
    {"s8[<=3]", "f32[2,3] broadcast(a), dimensions={1}", "s8[2,<=3]"},
    {"f32[2,<=3,4]", "f32[] transpose(a), dimensions={1,2,0}", "f32[<=3,4,2]"},
    {"f32[2,3] f32[2,<=4]", "f32[] concatenate(a, b), dimensions={1}", "f32[2,<=7]"},
    {"f32[?] f32[2]", "f32[] concatenate(a, b), dimensions={0}", "f32[?]"},
    {"f32[9]", "f32[] slice(a), slice={[1:8:3]}", "f32[3]"},
    {"f32[3,0] f32[]", "f32[] pad(a, b), padding=-1_2_2x1_1_5", "f32[8,2]"},
    {"f32[5,<=4] s32[]", "f32[] dynamic-slice(a, b, b), dynamic_slice_sizes={2,4}", "f32[2,<=4]"},
    {"f32[5,4] f32[1,4] s32[2]", "f32[] dynamic-update-slice(a, b, c)", "f32[5,4]"},
    {"f32[5,4] s32[7,1]", "f32[] gather(a, b), offset_dims={0}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,4}", "f32[4,7]"},
    {"f32[5,4] s32[7] f32[7,4]", "f32[] scatter(a, b, c), update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum", "f32[5,4]"},
    {"bf16[2,3,4] bf16[4,2,5]", "f32[] dot(a, b), lhs_batch_dims={0}, rhs_batch_dims={1}, lhs_contracting_dims={2}, rhs_contracting_dims={0}", "f32[2,3,5]"},
    {"f32[11,5] f32[3,5,7] s32[3]", "f32[] ragged-dot(a, b, c), lhs_contracting_dims={1}, rhs_contracting_dims={1}, lhs_ragged_dims={0}, rhs_group_dims={0}", "f32[11,7]"},
    {"f32[1,9,4] f32[3,2,6]", "f32[] convolution(a, b), window={size=3 stride=2 pad=1_1 rhs_dilate=2}, dim_labels=b0f_0io->bf0, feature_group_count=2", "f32[1,6,4]"},
    {"f32[2,8]", "f32[] fft(a), fft_type=RFFT, fft_length={8}", "c64[2,5]"},
    {"c128[5]", "f32[] fft(a), fft_type=IRFFT, fft_length={9}", "f64[9]"},
    {"f32[3,3] f32[3,2]", "f32[] triangular-solve(a, b), left_side=true, transpose_a=NO_TRANSPOSE", "f32[3,2]"},
    {"f32[2,<=3,4] f32[]", "f32[] reduce(a, b), dimensions={2,0}, to_apply=sum", "f32[<=3]"},
    {"f32[7] f32[]", "f32[] reduce-window(a, b), window={size=3 stride=2}, to_apply=sum", "f32[3]"},
    {"f32[6] f32[3] f32[]", "f32[] select-and-scatter(a, b, c), window={size=2 stride=2}, select=less, scatter=sum", "f32[6]"},
    {"f32[6] f32[]", "f32[] scan(a, b), dimensions={0}, num_carries=1, to_apply=step", "(f32[6], f32[])"},
    {"f32[2,9]", "f32[] topk(a), k=3", "(f32[2,3], s32[2,3])"},
    {"f32[2,3] f32[3]", "f32[] batch-norm-training(a, b, b), epsilon=0.1, feature_index=1", "(f32[2,3], f32[3], f32[3])"},
    {"f32[3]", "f32[] map(a, a), dimensions={0}, to_apply=less", "pred[3]"},
    {"f32[4]{0}", "f32[] while(a), condition=go, body=same", "f32[4]{0}"},
    {"s32[] f32[4]", "f32[] conditional(a, b, b, b), branch_computations={same, same, same}", "f32[4]"},
    {"f32[4] s32[]", "f32[] set-dimension-size(a, b), dimensions={0}", "f32[<=4]"},
    {"s8[2,3]", "f32[8,3] all-gather(a), dimensions={0}, replica_groups={{0,1,2,3}}", "s8[8,3]"},
    {"f32[8]", "f32[4] reduce-scatter(a), dimensions={0}, replica_groups={{0,1}}, to_apply=sum", "f32[4]"},
};

constexpr Case kInvalid[] = {
    {"f32[6,4] f32[2,4,5] s32[2,2]", "f32[] ragged-dot(a, b, c), lhs_contracting_dims={1}, rhs_contracting_dims={1}, lhs_ragged_dims={0}, rhs_group_dims={0}", "needs group sizes of rank 1, but"},
    {"f32[3,6,4] f32[2,4,5] s32[4,2]", "f32[] ragged-dot(a, b, c), lhs_contracting_dims={2}, rhs_contracting_dims={1}, lhs_ragged_dims={1}, rhs_group_dims={0}", "do not fit its left operand"},
    {"s32[3]", "s32[3] tanh(a)", "needs floating-point or complex elements, but %a is s32[3]"},
    {"pred[3]", "pred[3] subtract(a, a)", "needs numeric elements"},
    {"(f32[3])", "f32[3] negate(a)", "needs an array, but %a is (f32[3])"},
    {"f32[3] bf16[3]", "f32[3] add(a, b)", "different element types\n%a is f32[3], but %b is bf16[3]"},
    {"f32[3] f32[]", "f32[3] add(a, b)", "explicit broadcast"},
    {"s32[3]", "pred[3] compare(a, a), direction=LT, type=TOTALORDER", "does not suit"},
    {"u8[3]", "f32[] bitcast-convert(a)", "needs a last dimension of 4"},
    {"f32[3]", "f32[2,3] broadcast(a), dimensions={0}", "dimension 0 of %a (f32[3]) is 3"},
    {"f32[3]", "f32[2,2] reshape(a)", "changes the number of elements"},
    {"f32[3,3]", "f32[3,3] transpose(a), dimensions={1,1}", "names dimension 1 twice"},
    {"f32[3]", "f32[3] slice(a), slice={[1:4]}", "past the end"},
    {"f32[3] f32[]", "f32[3] pad(a, b), padding=-2_-2", "negative size -1"},
    {"f32[3] f32[]", "f32[3] pad(a, b), padding=0_0_9223372036854775807", "64 bits"},
    {"f32[3] s32[]", "f32[3] dynamic-slice(a, b, b), dynamic_slice_sizes={1}", "has 2 starts"},
    {"f32[5,4] s32[7]", "f32[7,4] gather(a, b), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={2,4}", "size is 2 rather than 1"},
    {"f32[8,128] f32[64,10]", "f32[8,10] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}", "contracts dimensions of different sizes\ndimension 1 of %a (f32[8,128]) is 128, but dimension 0 of %b (f32[64,10]) is 64"},
    {"f32[1,9,4] f32[3,3,6]", "f32[1,7,6] convolution(a, b), window={size=3}, dim_labels=b0f_0io->b0f", "number of input features"},
    {"f32[2,3]", "f32[2,3] cholesky(a)", "needs square matrices"},
    {"s32[3] s32[]", "s32[] reduce(a, b), dimensions={0}, to_apply=sum", "argument 0 is s32[], but parameter 0 is f32[]"},
    {"f32[3]", "f32[3] sort(a), dimensions={0}, to_apply=sum", "wrong shape from its comparator"},
    {"f32[4]", "f32[4] while(a), condition=same, body=same", "wrong shape from its condition"},
    {"(f32[3])", "f32[3] get-tuple-element(a), index=1", "which has 1 element"},
    {"f32[2]", "f32[8] all-gather(a), dimensions={0}, replica_groups={{0,1}}", "groups of 2"},
    {"f32[2]", "f32[2] collective-permute(a), source_target_pairs={{0,1},{2,1}}", "twice as a target"},
};
// clang-format on

TEST(ShapeInferenceTest, GivesTheShapeOfEachFamily) {
  for (const Case& each : kValid) {
    EXPECT_EQ(Infer(each.operands, each.instruction), each.expected) << each.instruction;
  }
}

TEST(ShapeInferenceTest, NamesTheRuleAndTheValuesThatDisagree) {
  for (const Case& each : kInvalid) {
    EXPECT_THAT(Infer(each.operands, each.instruction), HasSubstr(each.expected))
        << each.instruction;
  }
}

TEST(ShapeInferenceTest, NumbersOperandsThatHaveNoNames) {
  OpShapes op{.opcode = Opcode::kAdd, .operands = {ShapeOf("f32[2]"), ShapeOf("bf16[2]")}};
  EXPECT_THAT(InferShape(op), FailsWith("operand 0 is f32[2], but operand 1 is bf16[2]"));
  op.allow_mixed_float_widths = true;
  EXPECT_EQ(Must(InferShape(op)), ShapeOf("f32[2]"));
  op.operands.pop_back();
  EXPECT_THAT(InferShape(op), FailsWith("takes 2 operands, but has 1"));
}

// Makes ops that are mostly nonsense, but near enough to sense to get past the first checks.
class GarbageMaker {
 public:
  OpShapes Make(const OpcodeInfo& info) {
    OpShapes op{.opcode = info.opcode};
    std::vector<MutableField> fields;
    op.attributes = Attributes::Blank(info.opcode, fields);
    for (const MutableField& field : fields) std::visit([&](auto ref) { Fill(ref); }, field.value);
    const Shape first = AnyShape();
    op.operands.resize(info.arity.min + (Below(4) == 0 ? Below(3) : 0));
    for (Shape& operand : op.operands) operand = Below(2) == 0 ? first : AnyShape();
    if (Below(8) != 0) op.declared = AnyShape();
    const bool two = info.callees >= Callees::kConditionAndBody;
    op.callees.resize(info.callees == Callees::kNone ? 0 : 1 + two);
    for (ProgramShape& callee : op.callees) {
      callee = {std::vector<Shape>(Below(3), AnyShape()), AnyShape()};
    }
    return op;
  }

 private:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  int64_t Number() {
    constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
    constexpr int64_t kOdd[] = {-1, kMax, -kMax - 1, 7};
    return Below(8) == 0 ? kOdd[Below(4)] : Below(3);
  }
  Shape AnyShape() {
    if (Below(10) == 0) return Shape::Tuple(std::vector<Shape>(Below(3), AnyShape()));
    if (Below(20) == 0) return Shape::Token();
    Dims sizes(Below(4));
    for (int64_t& size : sizes) size = Below(12) == 0 ? Shape::kUnbounded : Below(3);
    constexpr ElementType kTypes[] = {ElementType::kF32, ElementType::kS32, ElementType::kC64};
    return Shape::Array(kTypes[Below(5) % 3], sizes);
  }

  template <typename Ref>
  void Fill(Ref) {}
  void Fill(int64_t* number) { *number = Number(); }
  void Fill(DimensionRef<int64_t> ref) { *ref.value = Number(); }
  void Fill(EnumRef<uint8_t> ref) { *ref.value = Below(std::ssize(ref.spellings)); }
  void Fill(Dims* dims) {
    for (int64_t i = Below(5) % 3; i > 0; --i) dims->push_back(Number());
  }
  void Fill(std::vector<SliceRange>* ranges) {
    ranges->assign(Below(3), {Number(), Number(), Number()});
  }
  void Fill(std::vector<PaddingDimension>* padding) {
    padding->assign(Below(3), {Number(), Number(), Number()});
  }
  void Fill(Window* window) {
    window->assign(Below(3), {Number(), Number(), Number(), Number(), Number(), Number()});
  }
  void Fill(ConvolutionDimensionNumbers* labels) {
    *labels = {0, Number(), {}, 0, 1, {}, 1, 0, {}};
  }

  std::mt19937 random_{1};
};

TEST(ShapeInferenceTest, AnswersGarbageWithAnErrorOrASoundShape) {
  GarbageMaker maker;
  for (const OpcodeInfo& info : AllOpcodes()) {
    for (int i = 0; i < 400; ++i) {
      const absl::StatusOr<Shape> shape = InferShape(maker.Make(info));
      if (!shape.ok()) {
        ASSERT_TRUE(absl::IsInvalidArgument(shape.status())) << info.spelling << shape.status();
      } else if (shape->ByteSize() < std::numeric_limits<int64_t>::max()) {
        ASSERT_TRUE(verifier::CheckWellFormed(*shape).ok()) << info.spelling << shape->ToString();
      }
    }
  }
}

}  // namespace
}  // namespace hloscope
