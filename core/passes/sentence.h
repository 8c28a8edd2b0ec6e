#pragma once

#include <cstdint>
#include <string>

#include <absl/strings/string_view.h>
#include <absl/strings/substitute.h>

#include "core/ir/computation.h"

namespace hloscope {

inline std::string Word(const HloInstruction* instruction) { return instruction->Ref(); }
inline std::string Word(const HloComputation* computation) { return computation->Ref(); }
inline std::string Word(const Shape& shape) { return shape.ToStringWithoutLayout(); }
inline std::string Word(const Dims& dims) { return Braced(dims); }
inline absl::string_view Word(ElementType type) { return Spelling(type); }
inline absl::string_view Word(absl::string_view text) { return text; }
inline int64_t Word(int64_t number) { return number; }

// The why of a rewrite or a decline: Sentence("$0 is just $1.", sum, x) is "%sum is just %x.".
template <typename... Things>
std::string Sentence(absl::string_view format, const Things&... things) {
  return absl::Substitute(format, Word(things)...);
}

}  // namespace hloscope
