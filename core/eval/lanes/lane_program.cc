#include "core/eval/lanes/lane_program.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/eval/lanes/scratch.h"

namespace hloscope::eval {
namespace {

// Bounds scratch memory, and the time spent inlining calls. Longer code is interpreted instead.
constexpr int64_t kMaxInstructions = 2000;

LoopOptions OptionsFor(ElementType type) {
  return {.type = type, .bits = static_cast<int8_t>(std::min(BitWidth(type), 64))};
}

// Arithmetic on truth values is logic.
Opcode AsLogic(Opcode opcode) {
  if (opcode == Opcode::kAdd || opcode == Opcode::kMaximum) return Opcode::kOr;
  if (opcode == Opcode::kMultiply || opcode == Opcode::kMinimum) return Opcode::kAnd;
  return opcode == Opcode::kSubtract ? Opcode::kXor : opcode;
}

}  // namespace

// Writes a LaneProgram. Asking for a loop that does not exist makes Finish give nothing.
class LaneCompiler {
 public:
  using Place = LaneProgram::Place;

  struct Value {
    Place place;
    ElementType type;
  };
  using Values = RecycledVector<Value>;

  Value Input(int32_t index, ElementType type, bool is_uniform = false) {
    const auto stride = static_cast<uint8_t>(is_uniform ? 0 : ByteWidth(type));
    const Value input = {{Place::Kind::kInput, stride, index}, type};
    return is_uniform ? Fill(input) : input;
  }

  Value Input(int32_t index, const LaneProgram::ChainInput& input) {
    const Shape& shape = input.instruction->shape();
    const ElementType type = shape.element_type();
    if (!input.strides) return Input(index, type, input.is_uniform);
    const Value read = Copy({{Place::Kind::kInput, 0, index}, type});
    program_.steps_.back().broadcast = static_cast<int32_t>(program_.broadcasts_.size());
    program_.broadcasts_.emplace_back(shape.dimensions(), *input.strides, ByteWidth(type));
    return read;
  }

  Value Convert(Value x, ElementType to) {
    if (x.type == to) return x;
    x = Widen(x);
    const ElementType wide = to == ElementType::kPred ? to : ComputeType(to);
    if (IsFloat(to) && to != wide && x.type != wide) {
      x = Emit(RoundToOddLoop(), {Convert(x, ElementType::kF64)}, wide);
    } else if (x.type != wide) {
      x = Emit(CastLoop(x.type, wide), {x}, wide, OptionsFor(to));
    }
    return Narrow(x, to);
  }

  Value Binary(Opcode opcode, Value x, Value y, ElementType type) {
    if (type == ElementType::kPred && PredicateLoop(AsLogic(opcode)) != nullptr) {
      return Emit(PredicateLoop(AsLogic(opcode)), {x, y}, type);
    }
    const ElementType wide = ComputeType(type);
    return Narrow(Emit(BinaryLoop(opcode, wide), {Convert(x, wide), Convert(y, wide)}, wide,
                       OptionsFor(type)),
                  type);
  }

  Value Elementwise(const HloInstruction& instruction, const Values& x) {
    const ElementType type = instruction.shape().element_type();
    if (IsTranscendental(instruction)) program_.cost_ += 1;
    switch (instruction.opcode()) {
      case Opcode::kConvert:
        return Convert(x[0], type);
      case Opcode::kCompare:
        return Compare(instruction.attributes<CompareAttributes>(), x[0], x[1]);
      case Opcode::kSelect:
        return Emit(SelectLoop(ByteWidth(type)), {x[0], Convert(x[1], type), Convert(x[2], type)},
                    type);
      case Opcode::kClamp:
        return Binary(Opcode::kMinimum, Binary(Opcode::kMaximum, x[1], x[0], type), x[2], type);
      case Opcode::kComplex: {
        const ElementType part = ComponentType(type);
        return Emit(BinaryLoop(Opcode::kComplex, part), {Convert(x[0], part), Convert(x[1], part)},
                    type);
      }
      case Opcode::kStochasticConvert:
        if (!IsInteger(type)) return Emit(nullptr, {}, type);
        return Convert(Emit(StochasticRoundLoop(),
                            {Convert(x[0], ElementType::kF64), Convert(x[1], ElementType::kU64)},
                            ElementType::kF64, OptionsFor(x[1].type)),
                       type);
      default:
        return x.size() == 1 ? Unary(instruction, x[0])
                             : Binary(instruction.opcode(), x[0], x[1], type);
    }
  }

  // The root's leaves, given each parameter's.
  Values Inline(const HloComputation& computation, const std::vector<Values>& arguments,
                int depth) {
    absl::flat_hash_map<const HloInstruction*, Values> values;
    for (const HloInstruction* instruction : computation.PostOrder()) {
      failed_ |= ++instruction_count_ > kMaxInstructions || depth > kMaxNesting;
      instruction->shape().ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
        failed_ |= !leaf.is_array() || leaf.element_count() != 1 || leaf.is_dynamic();
      });
      if (failed_) return {};
      std::vector<Values> operands;
      for (const HloInstruction* operand : instruction->operands()) {
        operands.push_back(values[operand]);
      }
      Values leaves = instruction->opcode() == Opcode::kParameter
                          ? arguments[instruction->parameter_number()]
                          : Leaves(*instruction, operands, depth);
      if (failed_) return {};
      size_t leaf = 0;
      instruction->shape().ForEachLeaf([&](const ShapeIndex&, const Shape& shape) {
        leaves[leaf] = Convert(leaves[leaf], shape.element_type());
        ++leaf;
      });
      values[instruction] = std::move(leaves);
    }
    return values[computation.root()];
  }

  std::optional<LaneProgram> Finish(Values results) && {
    if (failed_) return std::nullopt;
    const auto output = [&](int32_t index) {
      const auto stride = static_cast<uint8_t>(ByteWidth(results[index].type));
      return Place{Place::Kind::kOutput, stride, index};
    };
    if (results.size() == 1 && results[0].place.kind == Place::Kind::kScratch &&
        results[0].place.index == std::ssize(program_.steps_) - 1) {
      program_.steps_.back().output = output(0);
      program_.steps_.back().is_fill = false;
    } else {
      // Writing one output must not spoil an input that is yet to be passed to another.
      for (Value& result : results) {
        if (result.place.kind == Place::Kind::kInput) result = Copy(result);
      }
      for (int32_t i = 0; i < std::ssize(results); ++i) {
        Copy(results[i]);
        program_.steps_.back().output = output(i);
      }
    }
    ShareScratch();
    return std::move(program_);
  }

 private:
  // Until Finish, a value in scratch has the index of the step that makes it.
  Value Emit(Loop loop, std::initializer_list<Value> inputs, ElementType type,
             LoopOptions options = {}) {
    failed_ |= loop == nullptr;
    LaneProgram::Step step = {loop, options, 0};
    for (const Value& input : inputs) step.inputs[step.input_count++] = input.place;
    step.output = {Place::Kind::kScratch, static_cast<uint8_t>(ByteWidth(type)),
                   static_cast<int32_t>(program_.steps_.size())};
    program_.steps_.push_back(step);
    program_.cost_ += 0.15;
    return {step.output, type};
  }

  // Lets a value take the place of one that is no longer needed, so that few are in the cache.
  void ShareScratch() {
    auto& steps = program_.steps_;
    RecycledVector<size_t> last_reader(steps.size());
    for (size_t i = 0; i < steps.size(); ++i) {
      for (const Place& input : InputsOf(steps[i])) {
        if (input.kind == Place::Kind::kScratch) last_reader[input.index] = i;
      }
    }
    RecycledVector<Place> vacant;
    for (size_t i = 0; i < steps.size(); ++i) {
      for (Place& input : InputsOf(steps[i])) {
        if (input.kind != Place::Kind::kScratch) continue;
        const LaneProgram::Step& maker = steps[input.index];
        if (!maker.is_fill && last_reader[input.index] == i) {
          vacant.push_back(maker.output);
          last_reader[input.index] = 0;
        }
        input = maker.output;
      }
      Place& output = steps[i].output;
      if (output.kind != Place::Kind::kScratch) continue;
      const auto fitting = std::ranges::find(vacant, output.stride, &Place::stride);
      if (fitting == vacant.end() || steps[i].is_fill) {
        output.index = program_.scratch_bytes_;
        program_.scratch_bytes_ += output.stride;
      } else {
        output = *fitting;
        vacant.erase(fitting);
      }
    }
  }

  static absl::Span<Place> InputsOf(LaneProgram::Step& step) {
    return absl::MakeSpan(step.inputs).first(step.input_count);
  }

  Value Copy(Value x) { return Emit(CopyLoop(ByteWidth(x.type)), {x}, x.type); }

  Value Fill(Value x) {
    const Value filled = Emit(FillLoop(ByteWidth(x.type)), {x}, x.type);
    program_.steps_.back().is_fill = true;
    return filled;
  }

  Value Constant(const Literal& literal) {
    const auto index = static_cast<int32_t>(program_.constants_.size());
    program_.constants_.push_back(literal);
    return Fill({{Place::Kind::kConstant, 0, index}, literal.element_type()});
  }

  Value Widen(Value x) {
    const ElementType wide = ComputeType(x.type);
    return x.type == wide ? x : Emit(WidenLoop(x.type), {x}, wide, OptionsFor(x.type));
  }

  Value Narrow(Value x, ElementType to) {
    return x.type == to ? x : Emit(NarrowLoop(to), {x}, to, OptionsFor(to));
  }

  Value Unary(const HloInstruction& instruction, Value x) {
    const Opcode opcode = instruction.opcode();
    const ElementType type = instruction.shape().element_type();
    LoopOptions options = OptionsFor(x.type);
    if (const auto* precision = instruction.attributes().get_if<ReducePrecisionAttributes>()) {
      options.exponent_bits = std::min<int64_t>(precision->exponent_bits, 64);
      options.mantissa_bits = std::min<int64_t>(precision->mantissa_bits, 64);
    }
    x = Widen(x);
    ElementType made = opcode == Opcode::kIsFinite ? ElementType::kPred : x.type;
    if (opcode == Opcode::kAbs || opcode == Opcode::kReal || opcode == Opcode::kImag) {
      made = ComponentType(made);
    }
    x = Emit(UnaryLoop(opcode, x.type), {x}, made, options);
    return made == ComputeType(type) ? Narrow(x, type) : Convert(x, type);
  }

  Value Compare(const CompareAttributes& compare, Value x, Value y) {
    ElementType wide = ComputeType(ByteWidth(x.type) >= ByteWidth(y.type) ? x.type : y.type);
    x = Convert(x, wide);
    y = Convert(y, wide);
    if (compare.type == ComparisonType::kTotalOrder && IsFloat(wide)) {
      const ElementType key = wide == ElementType::kF32 ? ElementType::kS32 : ElementType::kS64;
      x = Emit(TotalOrderKeyLoop(wide), {x}, key);
      y = Emit(TotalOrderKeyLoop(wide), {y}, key);
      wide = key;
    }
    const auto relate = [&](Relation relation, Value a, Value b) {
      return Emit(CompareLoop(relation, wide), {a, b}, ElementType::kPred);
    };
    // clang-format off
    switch (compare.direction) {
      case ComparisonDirection::kEq: return relate(Relation::kEqual, x, y);
      case ComparisonDirection::kNe: return relate(Relation::kNotEqual, x, y);
      case ComparisonDirection::kLt: return relate(Relation::kLess, x, y);
      case ComparisonDirection::kLe: return relate(Relation::kLessOrEqual, x, y);
      case ComparisonDirection::kGt: return relate(Relation::kLess, y, x);
      default:                       return relate(Relation::kLessOrEqual, y, x);
    }
    // clang-format on
  }

  Values Leaves(const HloInstruction& instruction, const std::vector<Values>& operands, int depth) {
    Values all;
    for (const Values& operand : operands) all.insert(all.end(), operand.begin(), operand.end());
    const ElementType type = instruction.shape().element_type();
    switch (instruction.opcode()) {
      case Opcode::kConstant:
        if (instruction.literal() == nullptr || !instruction.shape().is_array()) break;
        return {Constant(*instruction.literal())};
      case Opcode::kTuple:
      case Opcode::kCopy:
      case Opcode::kReshape:
      case Opcode::kBroadcast:
        return all;
      case Opcode::kGetTupleElement: {
        auto first = all.begin();
        for (int64_t i = 0; i < instruction.tuple_index(); ++i) {
          first += instruction.operand(0)->shape().element(i).LeafCount();
        }
        return {first, first + instruction.shape().LeafCount()};
      }
      case Opcode::kBitcast:
      case Opcode::kBitcastConvert:
        if (BitWidth(type) != BitWidth(all[0].type) || BitWidth(type) < 8) break;
        return {{all[0].place, type}};
      case Opcode::kCall:
      case Opcode::kFusion:
        return Inline(*instruction.callee(), operands, depth + 1);
      default:
        if (!IsElementwise(instruction.opcode()) || !instruction.shape().is_array()) break;
        return {Elementwise(instruction, all)};
    }
    failed_ = true;
    return {};
  }

  LaneProgram program_;
  int64_t instruction_count_ = 0;
  bool failed_ = false;
};

std::optional<LaneProgram> LaneProgram::ForInstruction(const HloInstruction& elementwise) {
  LaneCompiler compiler;
  LaneCompiler::Values inputs;
  for (const HloInstruction* operand : elementwise.operands()) {
    inputs.push_back(compiler.Input(std::ssize(inputs), operand->shape().element_type(),
                                    operand->shape().rank() < elementwise.shape().rank()));
  }
  const LaneCompiler::Value result = compiler.Elementwise(elementwise, inputs);
  return std::move(compiler).Finish({result});
}

LaneProgram LaneProgram::ForChain(InstructionSpan ops, absl::Span<const ChainInput> inputs,
                                  ElementType type) {
  LaneCompiler compiler;
  absl::flat_hash_map<const HloInstruction*, LaneCompiler::Value> values;
  for (const HloInstruction* op : ops) {
    LaneCompiler::Values operands;
    for (const HloInstruction* operand : op->operands()) {
      if (!values.contains(operand)) {
        const auto input = std::ranges::find(inputs, operand, &ChainInput::instruction);
        values.emplace(operand, compiler.Input(input - inputs.begin(), *input));
      }
      operands.push_back(values.at(operand));
    }
    values.emplace(op, compiler.Elementwise(*op, operands));
  }
  const LaneCompiler::Value result = compiler.Convert(values.at(ops.back()), type);
  return *std::move(compiler).Finish({result});
}

std::optional<LaneProgram> LaneProgram::ForComputation(const HloComputation& computation) {
  LaneCompiler compiler;
  std::vector<LaneCompiler::Values> arguments;
  for (const HloInstruction* parameter : computation.parameters()) {
    if (!parameter->shape().is_array()) return std::nullopt;
    arguments.push_back({compiler.Input(std::ssize(arguments), parameter->shape().element_type())});
  }
  LaneCompiler::Values results = compiler.Inline(computation, arguments, 0);
  return std::move(compiler).Finish(std::move(results));
}

std::optional<LaneProgram> LaneProgram::ForBinary(Opcode opcode, ElementType type) {
  LaneCompiler compiler;
  const LaneCompiler::Value result =
      compiler.Binary(opcode, compiler.Input(0, type), compiler.Input(1, type), type);
  return std::move(compiler).Finish({result});
}

LaneProgram LaneProgram::ForConversion(ElementType from, ElementType to) {
  LaneCompiler compiler;
  const LaneCompiler::Value result = compiler.Convert(compiler.Input(0, from), to);
  return *std::move(compiler).Finish({result});
}

void LaneProgram::Run(const void* const* inputs, void* const* outputs, int64_t count,
                      int64_t first) const {
  const int64_t block = scratch_bytes_ == 0 ? count : std::min((count + 63) / 64 * 64, kBlockLanes);
  std::optional<Scratch> scratch;
  if (scratch_bytes_ > 0) scratch.emplace(block * scratch_bytes_);

  for (int64_t done = 0; done < count; done += block) {
    const int64_t lanes = std::min(block, count - done);
    for (const Step& step : steps_) {
      if (step.is_fill && done > 0) continue;
      std::array<const void*, 3> from;
      for (int32_t i = 0; i < step.input_count; ++i) {
        const Place& place = step.inputs[i];
        if (place.kind == Place::Kind::kScratch) {
          from[i] = scratch->data() + place.index * block;
        } else if (place.kind == Place::Kind::kInput) {
          from[i] =
              static_cast<const std::byte*>(inputs[place.index]) + (first + done) * place.stride;
        } else {
          from[i] = constants_[place.index].bytes().data();
        }
      }
      const Place& output = step.output;
      void* const to = output.kind == Place::Kind::kScratch
                           ? scratch->data() + output.index * block
                           : static_cast<std::byte*>(outputs[output.index]) + done * output.stride;
      if (step.broadcast >= 0) {
        broadcasts_[step.broadcast].Read(from[0], first + done, lanes, to);
      } else {
        step.loop(from.data(), to, lanes, step.options);
      }
    }
  }
}

bool IsTranscendental(const HloInstruction& elementwise) {
  return elementwise.attributes().get_if<AccuracyAttributes>() != nullptr ||
         elementwise.opcode() == Opcode::kPower;
}

Literal Convert(Literal array, ElementType type) {
  if (array.element_type() == type) return array;
  Literal result = Literal::Uninitialized(array.shape().WithElementType(type));
  const LaneProgram program = LaneProgram::ForConversion(array.element_type(), type);
  std::byte* const converted = result.mutable_bytes().data();
  const void* const from = array.bytes().data();
  ParallelForBlocks(array.element_count(), LaneProgram::kBlockLanes, program.cost(),
                    [&](int64_t begin, int64_t end) {
                      void* to = converted + begin * ByteWidth(type);
                      program.Run(&from, &to, end - begin, begin);
                    });
  for (int64_t d = 0; result.shape().is_dynamic() && d < result.shape().rank(); ++d) {
    result.SetDynamicSize(d, array.dynamic_size(d));
  }
  return result;
}

}  // namespace hloscope::eval
