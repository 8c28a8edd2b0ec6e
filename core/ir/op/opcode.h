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

struct Arity {
  int min;
  int max;

  bool Allows(int64_t count) const { return min <= count && count <= max; }
};

struct OpcodeInfo {
  enum Trait : uint8_t {
    kNoTraits = 0,
    kElementwise = 1 << 0,  // Each result element depends on the operands' at the same index.
    kCommutative = 1 << 1,
    kInfersShape = 1 << 2,  // Text may leave the result shape out.
    kSideEffect = 1 << 3,
    kCollective = 1 << 4,
  };

  Opcode opcode;
  absl::string_view spelling;
  Arity arity;
  Callees callees;
  OpCategory category;
  int traits;
  absl::string_view explanation;  // One sentence, with the op as its unspoken subject.
};

absl::Span<const OpcodeInfo> AllOpcodes();
inline const OpcodeInfo& Info(Opcode opcode) { return AllOpcodes()[static_cast<size_t>(opcode)]; }
// Never gives kUnknown.
std::optional<Opcode> ParseOpcode(absl::string_view spelling);

inline absl::string_view Spelling(Opcode opcode) { return Info(opcode).spelling; }
inline bool IsElementwise(Opcode opcode) { return Info(opcode).traits & OpcodeInfo::kElementwise; }
inline bool IsCommutative(Opcode opcode) { return Info(opcode).traits & OpcodeInfo::kCommutative; }
inline bool IsCollective(Opcode opcode) { return Info(opcode).traits & OpcodeInfo::kCollective; }

// How many computations it calls. Null if any number will do.
std::optional<int64_t> CalleeCount(Opcode opcode);

}  // namespace hloscope
