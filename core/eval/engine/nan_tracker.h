#pragma once

// Follows each NaN and infinity of a run from the element where it arose.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/eval/engine/interpreter.h"

namespace hloscope::eval {

// Names the element where a NaN or an infinity arose, alike in every run on the same inputs. NaNs
// sort before infinities, and then earlier before later.
using OriginId = int64_t;
inline constexpr OriginId kNoOrigin = std::numeric_limits<OriginId>::max();

// One element of one run of an instruction.
struct ElementInRun {
  const HloInstruction* instruction;
  CallPath path;
  std::vector<Literal> operands;
  ShapeIndex tuple_index;
  Literal array;
  int64_t position = 0;
  bool passes_on_constant = false;
  OriginId id = kNoOrigin;
  OriginId infinity = kNoOrigin;  // Of the infinite operand that a NaN was made from.
  int64_t device = 0;
};

class NanTracker final : public Observer {
 public:
  struct Options {
    bool flushes_subnormals = false;
    OriginId wanted = kNoOrigin;  // The run stops there.
  };

  NanTracker(const Options& options, const EvalOptions& eval) : options_(options), eval_(eval) {}

  void Before(const HloInstruction& instruction, absl::Span<const Literal> operands) override;
  Next After(const Event& event) override;

  // The first origin of what the value holds. None if that is only constants.
  OriginId OriginIn(const Literal& value) const;

  const std::optional<ElementInRun>& wanted() const { return wanted_; }
  const std::optional<ElementInRun>& first_made() const { return first_made_; }
  const std::optional<ElementInRun>& first_subnormal() const { return first_subnormal_; }

 private:
  // Tuples, calls and loops hand an array on without copying it, so it is known by its memory.
  // Holding on to the array keeps that from being reused.
  using Key = std::pair<const std::byte*, ElementType>;
  struct Tracked {
    Literal array;
    Literal origins;  // An OriginId for each element.
  };

  static Key KeyOf(const Literal& array) { return {array.bytes().data(), array.element_type()}; }
  void Visit(const Event& event, Literal& value, ShapeIndex& index);
  void Track(const Event& event, const Literal& array, const ShapeIndex& index);
  // None if every element is finite.
  std::optional<Literal> OriginsOf(const Literal& array) const;

  // For each element of a result, the origin that its operands offer.
  Literal Inherited(const HloInstruction& instruction, const Literal& array,
                    const ShapeIndex& index) const;
  Literal InheritedByElement(const HloInstruction& instruction, const Literal& array) const;
  Literal InheritedByMoving(const HloInstruction& instruction) const;
  Literal InheritedByTrying(const HloInstruction& instruction, const Literal& array,
                            const ShapeIndex& index) const;

  Options options_;
  const EvalOptions& eval_;
  std::vector<Literal> operands_;  // Of the instruction that is running, if they are needed.
  absl::flat_hash_map<Key, Tracked> tracked_;
  int64_t source_count_ = 0;  // Of the arrays in which something arose.
  OriginId first_nan_ = kNoOrigin;
  OriginId first_infinity_ = kNoOrigin;
  std::optional<ElementInRun> wanted_;
  std::optional<ElementInRun> first_made_;
  std::optional<ElementInRun> first_subnormal_;
};

}  // namespace hloscope::eval
