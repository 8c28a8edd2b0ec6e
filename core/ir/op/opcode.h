#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

namespace hloscope {

enum class Opcode : uint8_t {
#define HLOSCOPE_OPCODE(enumerator, ...) enumerator,
#include "core/ir/op/opcodes.def"
#undef HLOSCOPE_OPCODE
};

// What kind of work an op does. Pictures colour by it.
enum class OpCategory : uint8_t {
  kParameter,
  kConstant,
  kElementwise,
  kMovement,
  kCopy,
  kContraction,
  kReduction,
  kStructure,
  kCall,
  kFusion,
  kCommunication,
};

// The computations that an op calls, in the order in which an instruction holds them.
enum class Callees : uint8_t {
  kNone,
  kToApply,
  kCalls,
  kConditionAndBody,
  kSelectAndScatter,
  kBranches,  // True, then false; or one per index.
  kList,      // Any number, as `called_computations`.
};

// The element types that an elementwise op is defined on.
enum class OperandTypes : uint8_t {
  kAny,  // Also of an op that has a rule of its own.
  kFloat,
  kInteger,
  kInexact,      // Floats and complex numbers.
  kBits,         // Integers and pred.
  kNumeric,      // Anything but pred.
  kSigned,       // Anything but pred and the unsigned integers.
  kComplexPart,  // f32 and f64.
};

struct Arity {
  int min;
  int max;

  bool Allows(int64_t count) const { return min <= count && count <= max; }
};

struct OpcodeInfo {
  enum Trait : uint16_t {
    kNoTraits = 0,
    kElementwise = 1 << 0,  // Each result element depends on the operands' at the same index.
    kCommutative = 1 << 1,
    kInfersShape = 1 << 2,  // Text may leave the result shape out.
    kSideEffect = 1 << 3,
    kCollective = 1 << 4,
    kRounds = 1 << 5,             // It can round a float result, itself rather than in a callee.
    kAppliesToElements = 1 << 6,  // Its callees take elements rather than whole values.
    kAsyncPart = 1 << 7,          // It must keep its other parts, and have them to itself.
    kWaits = 1 << 8,              // The start that it follows has done the work.
    kCheap = 1 << 9,              // Repeating it costs less than keeping its result.
    kCarriesState =
        1 << 10,  // The state of an async op may pass through it, as in a pipelined loop.
    kInheritsLayout = 1 << 11,  // Its layout is dictated by an operand, a callee or a caller.
  };

  Opcode opcode;
  absl::string_view spelling;
  Arity arity;
  OperandTypes types;
  Callees callees;
  OpCategory category;
  int traits;
  absl::string_view explanation;  // One sentence, with the op as its unspoken subject.
};

extern const OpcodeInfo kOpcodes[];  // In the order of Opcode.
absl::Span<const OpcodeInfo> AllOpcodes();
inline const OpcodeInfo& Info(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }
// Never gives kUnknown.
std::optional<Opcode> ParseOpcode(absl::string_view spelling);

inline absl::string_view Spelling(Opcode opcode) { return Info(opcode).spelling; }
inline bool HasTrait(Opcode opcode, OpcodeInfo::Trait trait) { return Info(opcode).traits & trait; }
inline bool IsElementwise(Opcode opcode) { return HasTrait(opcode, OpcodeInfo::kElementwise); }
inline bool IsCommutative(Opcode opcode) { return HasTrait(opcode, OpcodeInfo::kCommutative); }
inline bool IsCollective(Opcode opcode) { return HasTrait(opcode, OpcodeInfo::kCollective); }
inline bool IsContraction(Opcode opcode) {
  return Info(opcode).category == OpCategory::kContraction;
}
inline bool CanRound(Opcode opcode) { return HasTrait(opcode, OpcodeInfo::kRounds); }
inline bool AppliesToElements(Opcode opcode) {
  return HasTrait(opcode, OpcodeInfo::kAppliesToElements);
}

// How many computations it calls. Null if any number will do.
std::optional<int64_t> CalleeCount(Opcode opcode);

}  // namespace hloscope
