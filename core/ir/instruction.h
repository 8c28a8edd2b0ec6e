#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/types/span.h>

#include "core/base/diagnostic.h"
#include "core/base/ids.h"
#include "core/ir/op/annotations.h"
#include "core/ir/op/attributes.h"
#include "core/ir/op/opcode.h"
#include "core/ir/shape/shape.h"

namespace hloscope {

class HloComputation;
class HloInstruction;
class HloModule;
class ShapeTransformer;

// An instruction as passes and analyses hold one, like XLA's XlaOp.
using Op = const HloInstruction*;
using Instructions = std::vector<const HloInstruction*>;
using InstructionList = std::pmr::list<const HloInstruction*>;
using InstructionSpan = absl::Span<const HloInstruction* const>;
using Computations = std::vector<const HloComputation*>;

// Everything that an instruction is made from. To clone one with changes, take its Spec(), change
// that and add it: whatever is not mentioned, such as precision, sharding and metadata, travels.
struct InstructionSpec {
  std::string name;
  Opcode opcode = Opcode::kUnknown;
  Shape shape;
  Instructions operands;
  Attributes attributes;                           // Must suit the opcode.
  Computations callees;                            // In the order of the opcode's Callees.
  std::shared_ptr<const Annotations> annotations;  // Null if there are none.
  SourceSpan span;                                 // Of the opcode, in the file that was read.
};

// A node of the graph. Walking the graph only ever gives const pointers, so a const HloModule is
// immutable throughout; the setters are reached through HloModule::Mutable.
class HloInstruction {
 public:
  struct Use {
    const HloInstruction* user;
    int32_t operand_index;
  };

  HloInstruction(const HloInstruction&) = delete;
  HloInstruction& operator=(const HloInstruction&) = delete;

  InstructionId id() const { return id_; }
  const std::string& name() const { return name_; }
  std::string Ref() const { return "%" + name_; }  // How messages name it.
  Opcode opcode() const { return opcode_; }
  absl::string_view opcode_spelling() const;  // Also of an unknown opcode.
  const Shape& shape() const { return shape_; }
  const SourceSpan& span() const { return span_; }
  const HloComputation* parent() const { return parent_; }
  bool is_root() const;
  // A removed instruction has no operands or users, and stays valid for as long as its module.
  bool is_removed() const { return removed_; }

  InstructionSpan operands() const { return operands_; }
  const HloInstruction* operand(int64_t index) const { return operands_[index]; }
  int64_t operand_count() const { return static_cast<int64_t>(operands_.size()); }
  std::vector<Shape> OperandShapes() const;
  // One per operand slot that holds this instruction, in no particular order.
  absl::Span<const Use> uses() const { return uses_; }
  // Each user once, by id.
  Instructions Users() const;
  // The user, if there is exactly one; else null.
  const HloInstruction* SoleUser() const;

  const Instructions& control_predecessors() const { return rare().control_predecessors; }
  const Instructions& control_successors() const { return rare().control_successors; }
  bool HasControlEdges() const {
    return !control_predecessors().empty() || !control_successors().empty();
  }

  const Computations& callees() const { return rare().callees; }
  const HloComputation* callee() const { return callees().front(); }  // to_apply, or calls.
  const HloComputation* while_condition() const { return callees()[0]; }
  const HloComputation* while_body() const { return callees()[1]; }

  const Attributes& attributes() const { return attributes_; }
  template <typename Kind>
  const Kind& attributes() const {
    return attributes_.get<Kind>();
  }
  // Shorthands for the commonest attributes.
  int64_t parameter_number() const { return attributes<ParameterAttributes>().number; }
  int64_t tuple_index() const { return attributes<TupleIndexAttributes>().index; }
  const Dims& dimensions() const { return attributes<DimensionsAttributes>().dimensions; }
  // Null unless this is a constant whose value is known.
  const Literal* literal() const;
  bool IsElidedConstant() const { return opcode_ == Opcode::kConstant && literal() == nullptr; }
  bool IsCustomCall(absl::string_view target) const;

  const Annotations& annotations() const { return annotations_ ? *annotations_ : kNoAnnotations; }
  const OpMetadata& metadata() const { return annotations().metadata; }

  // Whether its opcode or one of its attributes is new to us. Passes leave it alone.
  bool HasUnknownParts() const;
  // Of the instruction itself. SideEffects, in side_effects.h, also looks into what it calls.
  bool HasOwnSideEffect() const;

  InstructionSpec Spec() const;

  void set_name(std::string name);
  void set_shape(Shape shape) { shape_ = std::move(shape); }
  void set_attributes(Attributes attributes);
  void set_annotations(Annotations annotations);
  void SetOperand(int64_t index, const HloInstruction* operand);
  void SetOperands(InstructionSpan operands);
  void SetCallees(Computations callees);
  void AddControlPredecessor(const HloInstruction* predecessor);  // Unless it is one already.
  void RemoveControlPredecessor(const HloInstruction* predecessor);

  // For a `while`: gives the slot at `index` a new shape, and everything that must follow from it.
  // With a blocker it returns false and the module is untouched. See ir/while_shape/.
  bool ReplaceWhileOperandShape(const ShapeIndex& index, const Shape& new_shape,
                                const ShapeTransformer& transformer);

 private:
  friend class HloModule;

  // What few instructions have lies apart, since a walk over a module waits mostly for memory.
  struct Rare {
    Computations callees;
    Instructions control_predecessors;
    Instructions control_successors;
  };
  static const Rare kNothingRare;
  static const Annotations kNoAnnotations;

  HloInstruction(InstructionId id, HloComputation* parent, InstructionSpec&& spec);
  HloModule& module();
  const Rare& rare() const { return rare_ ? *rare_ : kNothingRare; }
  Rare& mutable_rare();
  void Link(int64_t operand_index);
  void Unlink(int64_t operand_index);

  // Those that are read most come first, and so share a cache line.
  InstructionId id_;
  Opcode opcode_;
  bool removed_ = false;
  HloComputation* parent_;
  std::unique_ptr<Rare> rare_;
  Shape shape_;
  absl::InlinedVector<const HloInstruction*, 2> operands_;
  absl::InlinedVector<Use, 1> uses_;
  Attributes attributes_;
  std::shared_ptr<const Annotations> annotations_;
  std::string name_;
  // Where each operand's uses_ has this instruction, so that unlinking takes constant time.
  absl::InlinedVector<int32_t, 4> use_positions_;
  InstructionList::iterator position_;
  SourceSpan span_;
};

// A while, a call or a conditional.
inline bool IsControlFlow(Op op) {
  return op->opcode() == Opcode::kWhile || op->opcode() == Opcode::kCall ||
         op->opcode() == Opcode::kConditional;
}

}  // namespace hloscope
