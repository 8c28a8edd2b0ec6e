#pragma once

// Making tuples and getting rid of them without the heap, as a loop does on every trip.

#include <utility>
#include <vector>

#include "core/ir/literal/literal.h"

namespace hloscope::eval {

// An empty list that may have room, since the thread has used it before.
std::vector<Literal> SpareList();
// Drops the values, and keeps their lists for SpareList.
void Discard(std::vector<Literal> list);
inline void Discard(Literal&& value) {
  if (!value.elements().empty()) Discard(std::move(value).TakeElements());
}

// A copy, with spare lists if it is a tuple.
Literal Share(const Literal& value);
// A tuple if `shape` is one; otherwise the only array.
Literal Bundle(const Shape& shape, std::vector<Literal> arrays);

}  // namespace hloscope::eval
