#pragma once

#include <cstdint>
#include <memory>

#include "core/diff/places.h"
#include "core/picture/subject.h"

namespace hloscope {

// A place alone, with a little of what it reads and feeds. Of a large one, the part around its
// lead. Small calls and fusions that came or went are opened.
Subject SubjectOf(std::shared_ptr<const ModuleDiff> diff, const Place& place);

// How many of the place's entries that subject leaves out.
int64_t LeftOutOf(const Subject& subject, const Place& place);

}  // namespace hloscope
