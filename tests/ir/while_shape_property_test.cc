// Random nests of loops, calls and conditionals, and every change to every slot of them.

#include <memory>
#include <random>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>

#include "core/eval/evaluator.h"
#include "core/eval/inputs.h"
#include "core/io/text/printer.h"
#include "core/ir/build/builder.h"
#include "core/ir/while_shape/while_shape.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

// Every value is an f32[2,3], and every state is (counter, value, (value, value)).
class NestMaker {
 public:
  explicit NestMaker(unsigned seed) : random_(seed) {}

  std::unique_ptr<HloModule> Make() {
    auto module = std::make_unique<HloModule>("nest");
    HloBuilder b(*module, "main");
    Instructions values = {b.Parameter(value_, "x"), b.Parameter(value_, "y"),
                           b.Parameter(value_, "z")};
    AddLoop(b, values, 0);
    Grow(b, values, 0);
    Must(b.FinishAsEntry(b.Tuple({values.back(), Pick(values), Pick(values)})));
    return module;
  }

 private:
  size_t Below(size_t limit) { return random_() % limit; }
  Op Pick(const Instructions& values) { return values[Below(values.size())]; }
  Op State(HloBuilder& b, Op counter, const Instructions& values) {
    return b.Tuple({counter, Pick(values), b.Tuple({Pick(values), Pick(values)})});
  }
  static void Unpack(HloBuilder& b, Op state, Instructions& values) {
    const Op pair = b.GetTupleElement(state, 2);
    values.insert(values.end(), {b.GetTupleElement(state, 1), b.GetTupleElement(pair, 0),
                                 b.GetTupleElement(pair, 1)});
  }

  // Now and then, one that is in use already.
  const HloComputation* Shared(const Computations& made) {
    return !made.empty() && Below(2) == 0 ? made[Below(made.size())] : nullptr;
  }

  void AddLoop(HloBuilder& b, Instructions& values, int depth) {
    const Op initial = State(b, b.IntegerScalar(ElementType::kS32, 0), values);
    const HloComputation* body = Shared(bodies_);
    if (body == nullptr) {
      HloBuilder in = b.NewComputation("body");
      const Op state = in.Parameter(initial->shape(), "state");
      Instructions inner;
      Unpack(in, state, inner);
      Grow(in, inner, depth + 1);
      const Op next = in.Binary(Opcode::kAdd, in.GetTupleElement(state, 0),
                                in.IntegerScalar(ElementType::kS32, 1));
      body = bodies_.emplace_back(in.Finish(State(in, next, inner)));
    }
    if (condition_ == nullptr) {
      HloBuilder in = b.NewComputation("condition");
      const Op counter = in.GetTupleElement(in.Parameter(initial->shape(), "seen"), 0);
      condition_ = in.Finish(
          in.Compare(ComparisonDirection::kLt, counter, in.IntegerScalar(ElementType::kS32, 2)));
    }
    Op loop = b.While(condition_, body, initial);
    if (Below(5) == 0) loop = b.While(condition_, body, Below(2) == 0 ? loop : initial);
    Unpack(b, loop, values);
  }

  const HloComputation* Helper(HloBuilder& b, int depth) {
    if (const HloComputation* shared = Shared(helpers_)) return shared;
    HloBuilder in = b.NewComputation("helper");
    Instructions values = {in.Parameter(value_, "argument")};
    Grow(in, values, depth + 1);
    return helpers_.emplace_back(in.Finish(values.back()));
  }

  Op Operation(HloBuilder& b, const Instructions& values) {
    const Op value = Pick(values);
    const Op zero = b.IntegerScalar(ElementType::kS32, 0);
    switch (Below(6)) {
      case 0:
        return b.Binary(Opcode::kSubtract, value, Pick(values));
      case 1:
        return b.Binary(Opcode::kMultiply, value,
                        b.Broadcast(b.Scalar(ElementType::kF32, 0.5), {2, 3}, {}));
      case 2:
        return b.Reshape(b.Transpose(value, {1, 0}), {2, 3});
      case 3:
        return b.DynamicUpdateSlice(Pick(values), b.DynamicSlice(value, {zero, zero}, {1, 3}),
                                    {zero, zero});
      case 4:
        return b.Broadcast(b.Reduce({value}, {b.Scalar(ElementType::kF32, 0)}, {0},
                                    b.ScalarComputation(Opcode::kMaximum, ElementType::kF32)),
                           {2, 3}, {1});
      default:
        return b.Unary(Opcode::kNegate, value);
    }
  }

  void Grow(HloBuilder& b, Instructions& values, int depth) {
    for (size_t i = Below(4); i > 0; --i) {
      const size_t choice = depth < 2 ? Below(6) : 5;
      if (choice < 2) {
        AddLoop(b, values, depth);
      } else if (choice == 2) {
        values.push_back(b.Call(Helper(b, depth), {Pick(values)}));
      } else if (choice == 3) {
        const Computations branches = {Helper(b, depth), Helper(b, depth)};
        values.push_back(b.Conditional(b.IntegerScalar(ElementType::kS32, 1), branches,
                                       {Pick(values), Pick(values)}));
      } else {
        values.push_back(Operation(b, values));
      }
    }
  }

  std::mt19937 random_;
  const Shape value_ = ShapeOf("f32[2,3]{1,0}");
  const HloComputation* condition_ = nullptr;
  Computations bodies_;
  Computations helpers_;
};

Instructions LoopsOf(const HloModule& module) {
  Instructions loops;
  for (const HloComputation* computation : module.computations()) {
    for (const Op each : computation->instructions()) {
      if (each->opcode() == Opcode::kWhile) loops.push_back(each);
    }
  }
  return loops;
}

struct Tally {
  int applied = 0;
  int blocked = 0;
};

void CheckRequest(const HloModule& module, WhileShapeRequest request,
                  const ShapeTransformer& transformer, Tally& tally) {
  const WhileShapePlan plan = Must(PlanWhileShape(module, request, transformer));
  const std::unique_ptr<HloModule> changed = module.Clone();
  if (plan.blocked()) {
    ++tally.blocked;
    const bool keeps_elements = request.shape.element_count() == plan.old_shape.element_count();
    ASSERT_FALSE(request.adapt && keeps_elements && request.shape.rank() == 2);
    if (request.adapt || !plan.adaptable()) return;
    request.adapt = true;
    ASSERT_FALSE(Must(PlanWhileShape(module, request, transformer)).blocked());
    return;
  }
  ++tally.applied;
  Must(ApplyWhileShapePlan(plan, *changed));
  ASSERT_EQ(Problems(*changed), "");
  ASSERT_EQ(changed->Find(request.loop)->shape().Subshape(request.index), plan.request.shape);
  if (!Compatible(request.shape, plan.old_shape)) return;
  // The evaluator ignores layouts, so see to it here that the five shapes of a loop are one.
  for (const Op loop : LoopsOf(*changed)) {
    for (const Op same : {loop->operand(0), loop->while_body()->parameter(0),
                          loop->while_body()->root(), loop->while_condition()->parameter(0)}) {
      ASSERT_EQ(same->shape(), loop->shape()) << same->name() << PrintModule(*changed);
    }
  }
  const std::vector<Literal> arguments = Must(SeededArguments(module));
  ASSERT_TRUE(Must(Evaluate(*changed, arguments)) == Must(Evaluate(module, arguments)));
}

TEST(WhileShapePropertyTest, AChangeVerifiesOrIsBlockedAndALayoutLeavesResultsAlone) {
  Tally tally;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const std::unique_ptr<HloModule> module = NestMaker(seed).Make();
    const std::string text = PrintModule(*module);
    for (const Op loop : LoopsOf(*module)) {
      const ShapeIndex index =
          ToIndex(loop->id()) % 2 == 0 ? ShapeIndex{1} : ShapeIndex{2, seed % 2};
      for (const char* shape : {"f64[2,3]", "f32[2,6]", "f32[6]", "f32[2,3]{0,1}"}) {
        for (const char* transformer : {"default", "infer"}) {
          for (const bool adapt : {false, true}) {
            ASSERT_NO_FATAL_FAILURE(CheckRequest(*module,
                                                 {loop->id(), index, ShapeOf(shape), adapt},
                                                 *FindTransformer(transformer), tally))
                << absl::StrCat("seed ", seed, ", ", loop->name(), " ", index.size(), " ", shape,
                                " ", transformer, " ", adapt, "\n", text);
          }
        }
      }
    }
    ASSERT_EQ(PrintModule(*module), text);
  }
  EXPECT_GT(tally.applied, 500);
  EXPECT_GT(tally.blocked, 200);
}

}  // namespace
}  // namespace hloscope
