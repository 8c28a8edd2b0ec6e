#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/check/places/cut.h"
#include "core/eval/verdict.h"

namespace hloscope::places {

// An element of a value of the second module that is known to differ from the first's.
// Positions count through the arrays of all devices.
struct KnownDifference {
  ValueId value = kNoValue;
  int64_t position = 0;
};

// Of the element that a place differs in, which gives a value of that shape. None if no one does.
std::optional<int64_t> PositionOfWitness(const Verdict& verdict, const Shape& shape);

struct PlaceResult {
  bool differs() const { return verdict->outcome == Verdict::Outcome::kDifferent; }

  // Its words name the instructions of the first place of this kind.
  std::shared_ptr<const Verdict> verdict;
  bool is_too_large = false;
};

// Compares the two sides of cuts, and those that are alike only once. Any thread may use it.
class PlaceRunner {
 public:
  PlaceRunner(const Pairing& pairing, const CheckOptions& options);

  // A difference stands only if it is still there with more and more of the real operands. An
  // agreement stands only if the `known` differences had their chance to show.
  PlaceResult Check(const Cut& cut, absl::Span<const KnownDifference> known = {});
  // Checks them on all cores, so that Check finds its answers ready.
  void Prepare(absl::Span<const Cut> cuts);
  // Check again, in the cut's own names. The witness holds the modules that differ.
  Verdict Explain(const Cut& cut, absl::Span<const KnownDifference> known);

 private:
  PlaceResult CheckWidening(const Cut& cut, absl::Span<const KnownDifference> known,
                            bool remembers);
  PlaceResult CheckAsCut(const Cut& cut, absl::Span<const KnownDifference> known, bool is_optional,
                         bool remembers);

  const Pairing& pairing_;
  CheckOptions options_;
  std::mutex mutex_;
  std::map<std::string, PlaceResult> results_;
};

// Compares two modules of a place: whole if that is cheap, else by pulling samples.
Verdict ComparePlace(const HloModule& before, const HloModule& after, const CheckOptions& options);

}  // namespace hloscope::places
