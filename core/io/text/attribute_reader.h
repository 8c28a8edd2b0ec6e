#pragma once

#include <memory>
#include <optional>

#include <absl/strings/string_view.h>

#include "core/io/text/scanner.h"
#include "core/io/text/text_map.h"
#include "core/io/text/value_reader.h"
#include "core/ir/instruction.h"

namespace hloscope {

// What the names in attributes refer to.
class NameResolver {
 public:
  virtual ~NameResolver() = default;

  virtual const HloComputation* ReadCallee() = 0;  // A name, or a body in braces.
  virtual const HloInstruction* ReadControlPredecessor() = 0;
  virtual const HloComputation* FindComputation(absl::string_view name) const = 0;  // Or null.
};

// An opcode as it was written.
struct WrittenOpcode {
  // Knows older spellings and the sugar for async ops. Anything else is Opcode::kUnknown.
  static WrittenOpcode Of(absl::string_view word);

  absl::string_view word;
  Opcode opcode = Opcode::kUnknown;
  std::optional<Opcode> wrapped;                 // X, for X-start.
  std::optional<ComparisonDirection> direction;  // For less-than and its kin.
};

// Everything after an instruction's operands. For X-start, the attributes and callees are X's.
struct InstructionTail {
  Attributes attributes;
  Computations callees;
  std::shared_ptr<const Annotations> annotations;
  Instructions control_predecessors;
  std::optional<Attributes> async_attributes;  // For X-start.
};

// Reads the `, key=value` pairs of instructions.
class AttributeReader {
 public:
  AttributeReader(Scanner& in, ValueReader& values, NameResolver& names)
      : in_(in), values_(values), names_(names) {}

  // Positional fields are left blank. `scalar_operand` excuses a broadcast's `dimensions`.
  InstructionTail Read(const WrittenOpcode& written, bool scalar_operand);
  // For an instruction that is written as an operand, where a comma leads to the next operand.
  InstructionTail ReadNone(const WrittenOpcode& written, bool scalar_operand);

 private:
  struct Draft;

  static Draft Begin(const WrittenOpcode& written);
  bool ReadPairs(absl::string_view likely_annotations, Draft& draft);
  bool TakeAnnotations(absl::string_view likely, InstructionTail& tail);
  bool ReadField(absl::string_view key, Draft& draft);
  bool ReadCallees(absl::string_view key, Draft& draft);
  bool ReadOlderAttribute(absl::string_view key, Draft& draft);
  void Finish(const WrittenOpcode& written, bool scalar_operand, Draft& draft);

  Scanner& in_;
  ValueReader& values_;
  NameResolver& names_;
  // The layers of a model repeat the same texts, which are then read once and shared.
  TextMap<Attributes> attributes_by_text_;
  TextMap<std::shared_ptr<const Annotations>> annotations_by_text_;
};

}  // namespace hloscope
