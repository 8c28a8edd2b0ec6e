#pragma once

#include <cstddef>
#include <cstdint>

namespace hloscope {

// Ids count up from 0 within a module, are never reused, and survive cloning it.
enum class InstructionId : int32_t {};
enum class ComputationId : int32_t {};

// For tables that are indexed by id.
constexpr size_t ToIndex(InstructionId id) { return static_cast<size_t>(id); }
constexpr size_t ToIndex(ComputationId id) { return static_cast<size_t>(id); }

}  // namespace hloscope
