#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "core/check/places/value_graph.h"

namespace hloscope::places {

// Which devices are known to hold the same, for each value of the first module. A pass may rely on
// that, as when it turns the all-reduce of a replicated array into a product.
class Replication {
 public:
  // Nothing is known of an op that cannot be computed.
  Replication(const ValueGraph& graph, absl::FunctionRef<bool(ValueId)> can_be_computed);

  // Equal for values whose FirstAlike is.
  int32_t PatternOf(ValueId id) const { return pattern_of_[id]; }
  // For each device, the first that holds the same.
  const Dims& FirstAlike(ValueId id) const { return patterns_[PatternOf(id)]; }

 private:
  // The pattern in which devices with equal labels are alike.
  int32_t PatternBy(absl::FunctionRef<int64_t(int64_t device)> label_of);
  int32_t Join(int32_t a, int32_t b);
  int32_t OfParameter(const Value& value);
  int32_t After(const CollectiveMeaning& collective, int32_t operands);
  int32_t Derive(const Value& value, bool can_be_computed);

  const ValueGraph& graph_;
  int64_t devices_;
  int64_t partitions_;
  int32_t everywhere_ = 0;  // The patterns in which all devices are alike, and none.
  int32_t nowhere_ = 0;
  std::vector<int32_t> pattern_of_;
  std::vector<Dims> patterns_;
  absl::flat_hash_map<Dims, int32_t> numbers_;
  absl::flat_hash_map<std::pair<int32_t, int32_t>, int32_t> joins_;
};

}  // namespace hloscope::places
