#pragma once

// What is known of custom calls, by target. The rows are in custom_calls.cc.

#include <cstdint>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/ir/instruction.h"

namespace hloscope {

struct LibraryCall;

// What a call does. Several targets may mean the same.
enum class CustomCall : uint8_t {
  kMarker,    // Gives its operands back, with a word for the compiler.
  kToParts,   // Gives each device its parts of whole arrays. A marker if nothing is cut.
  kToWhole,   // Joins the devices' parts again.
  kPin,       // Gives an array back as a buffer, or a buffer as an array.
  kSetBound,  // Gives a size back, and promises a bound for it.
  kNoResult,  // Gives no array, so a run can pass over it.
  kAllocate,  // Gives memory with nothing in it yet.
  kPadToStatic,
  kSliceToDynamic,
  kTopK,
  kLibrary,  // Whatever its row's `read` says.
};

struct CustomCallInfo {
  absl::string_view target;  // As in a shell, {s,d} stands for either.
  CustomCall meaning;
  // Whether the row describes a call with these operands and this result. Null to ask `read`.
  bool (*fits)(absl::Span<const Shape> operands, const Shape& result);
  // Its operations, as in OpWork, if it fits. Null if it touches no data.
  double (*operations)(const HloInstruction& call);
  bool has_side_effect = false;  // Even where the instruction does not say so.
  // For the call of a library: see ir/library/library_call.h.
  absl::StatusOr<LibraryCall> (*read)(const HloInstruction& call) = nullptr;
};

// Null unless it is a custom call whose target has a row. Its shapes may not fit.
const CustomCallInfo* FindCustomCall(const HloInstruction& instruction);
bool IsCustomCall(const HloInstruction& instruction, CustomCall meaning);
// Whether it has a row, and shapes that fit it. The verifier takes them on trust.
bool FitsItsTarget(const HloInstruction& instruction);
// Whether it is a marker on one value, which it gives back as it is.
bool IsMarker(const HloInstruction& instruction);

// The first target with that meaning, for a pass to write.
absl::string_view TargetOf(CustomCall meaning);

// What PadToStatic gives and SliceToDynamic takes: the array at its bounds, and an s32[] per
// dimension.
Shape PadToStaticShape(const Shape& array);

}  // namespace hloscope
